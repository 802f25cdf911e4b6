// Expresses every KeyRule as the constants of one formula. A device then needs only one program for
// each element width, rather than one for each type, order and NaN rule.
#pragma once

#include <array>
#include <cstdint>

#include "core/key.h"

namespace argpeak::device {

/// An element's key is clamp((bits ^ flip[s]) + add[s], floor, ceiling), where s is its sign bit.
/// An element narrower than 32 bits is first moved to the top of a 32-bit word, and so are these
/// constants.
struct KeyFormula {
  std::array<std::int64_t, 2> flip;
  std::array<std::int64_t, 2> add;
  std::int64_t floor;
  std::int64_t ceiling;
};

/// How a winning element is turned into the value that is reported.
struct ValueRule {
  /// The bits of infinity, above which a float's magnitude is a NaN. It is 0 for integer types.
  std::int64_t infinity;
  std::int64_t plain_nan;
  bool omits_nan;
  bool keeps_payload;
  bool is_abs;
  bool is_boolean;
};

/// Moves the bits of an element of `width` bytes to the top of 32, as the kernels hold it. An
/// element of 8 bytes is left as it is.
std::int64_t in_top_bits(std::int64_t bits, std::int64_t width);

KeyFormula formula_of(const core::KeyRule& rule);
ValueRule value_rule(const core::KeyRule& rule, DType dtype, bool with_indices);

}  // namespace argpeak::device
