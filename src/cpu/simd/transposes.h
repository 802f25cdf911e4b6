// Converts between planes that lie one after another in memory, and vectors that hold one element
// of each plane. That lets a kernel work on a different plane in each lane.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// Each function converts as many planes as a vector has lanes. The planes are `stride` bytes
/// apart, and have `length` adjacent elements each. Meanwhile it prefetches the planes that follow.
struct Transposes {
  /// Planes shorter than 16 bytes are treated as that long, so the caller must allow for the extra
  /// reads and the extra vectors.
  void (*into_lanes)(const std::byte* planes, std::int64_t stride, std::int64_t length,
                     std::byte* vectors);
  void (*out_of_lanes)(const std::byte* vectors, std::int64_t length, std::byte* planes,
                       std::int64_t stride);
};

Transposes transposes(Target target, std::int64_t width);

}  // namespace argpeak::cpu
