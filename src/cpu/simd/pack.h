// Copies elements that have gaps between them into a dense buffer, from which vectors can be
// loaded.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// Copies `count` elements that lie `stride` bytes apart to `dense`.
using PackKernel = void (*)(const std::byte* source, std::int64_t stride, std::int64_t count,
                            std::byte* dense);

PackKernel pack_kernel(Target target, std::int64_t width);

}  // namespace argpeak::cpu
