// Every type, order and NaN rule as data, so that a device compiles one program for each width.
#pragma once

#include <cstdint>

#include "core/key.h"

namespace argpeak::device {

using i64 = std::int64_t;
#include "device/formula_fields.h"

/// The bits as kernels hold an element of `width` bytes.
std::int64_t in_top_bits(std::int64_t bits, std::int64_t width);

KeyFormula formula_of(const core::KeyRule& rule);
ValueRule value_rule(const core::KeyRule& rule, DType dtype, bool with_indices);

}  // namespace argpeak::device
