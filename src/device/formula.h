// Every type, order and NaN rule as data, so that a device compiles one program for each width.
#pragma once

#include <array>
#include <cstdint>

#include "core/key.h"

namespace argpeak::device {

/// key = clamp((bits ^ flip[s]) + add[s], floor, ceiling), where s is the element's sign bit.
/// Elements narrower than 32 bits, and these constants, stand in the top bits of 32.
struct KeyFormula {
  std::array<std::int64_t, 2> flip;
  std::array<std::int64_t, 2> add;
  std::int64_t floor;
  std::int64_t ceiling;
};

/// How a winning element becomes a value.
struct ValueRule {
  /// 0 for integers. A float whose magnitude is above it is a NaN.
  std::int64_t infinity;
  std::int64_t plain_nan;
  bool omits_nan;
  bool keeps_payload;
  bool is_abs;
  bool is_boolean;
};

/// The bits as kernels hold an element of `width` bytes.
std::int64_t in_top_bits(std::int64_t bits, std::int64_t width);

KeyFormula formula_of(const core::KeyRule& rule);
ValueRule value_rule(const core::KeyRule& rule, DType dtype, bool with_indices);

}  // namespace argpeak::device
