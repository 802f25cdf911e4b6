// Reads elements of any type as float64, one at a time, where speed matters little.
#pragma once

#include <cstddef>
#include <cstdint>

#include "argpeak/dtype.h"

namespace argpeak::core {

/// Converts `count` elements that are `step` bytes apart. Every value is converted exactly, except
/// that a 64-bit integer may be rounded.
void read_doubles(DType dtype, const std::byte* first, std::int64_t step, std::int64_t count,
                  double* numbers);

}  // namespace argpeak::core
