// Transposes between "planes" and SIMD vectors. A plane is a run of adjacent elements, such as one
// row of a matrix or one channel of an image. Vector i holds element i of every plane, which lets a
// kernel work on a different plane in each slot ("lane") of the vector.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// Each function converts as many planes as a vector has lanes. The planes are `stride` bytes
/// apart, and have `length` adjacent elements each. Meanwhile it prefetches the planes that follow.
struct Transposes {
  /// Turns the planes into `length` vectors. A plane shorter than 16 bytes is treated as 16 bytes
  /// long. So 16 bytes must be readable from each plane, and `vectors` needs room for a vector for
  /// each element in those 16 bytes.
  void (*into_lanes)(const std::byte* planes, std::int64_t stride, std::int64_t length,
                     std::byte* vectors);
  void (*out_of_lanes)(const std::byte* vectors, std::int64_t length, std::byte* planes,
                       std::int64_t stride);
};

Transposes transposes(Target target, std::int64_t width);

}  // namespace argpeak::cpu
