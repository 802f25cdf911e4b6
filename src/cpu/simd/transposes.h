// Between planes that lie one after another, and vectors that hold one element of each.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// Each takes as many planes as a vector has lanes, `stride` bytes apart, of `length` adjacent
/// elements. Meanwhile it prefetches the planes that follow.
struct Transposes {
  /// Reads at least 16 bytes of each plane, and writes as many vectors as those hold elements.
  void (*into_lanes)(const std::byte* planes, std::int64_t stride, std::int64_t length,
                     std::byte* vectors);
  void (*out_of_lanes)(const std::byte* vectors, std::int64_t length, std::byte* planes,
                       std::int64_t stride);
};

Transposes transposes(Target target, std::int64_t width);

}  // namespace argpeak::cpu
