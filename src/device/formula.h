// A KeyRule maps an element's bits to its key, an integer that is larger for a better element (see
// core/key.h). This file expresses every KeyRule as the constants of a single formula. A GPU then
// needs only one compiled program for each element width, rather than one for each element type,
// order and NaN rule.
#pragma once

#include <array>
#include <cstdint>

#include "core/key.h"

namespace argpeak::device {

/// An element's key is clamp((bits ^ flip[s]) + add[s], floor, ceiling), where s is the element's
/// sign bit. A kernel first shifts an element of 8 or 16 bits to the top of a 32-bit word, and
/// these constants are stored shifted in the same way.
struct KeyFormula {
  std::array<std::int64_t, 2> flip;
  std::array<std::int64_t, 2> add;
  std::int64_t floor;
  std::int64_t ceiling;
};

/// How a winning element is turned into the value that is reported.
struct ValueRule {
  /// The bit pattern of +infinity, shifted by in_top_bits(). A float is a NaN if its bits, without
  /// the sign, are above this. It is 0 for integer types.
  std::int64_t infinity;
  std::int64_t plain_nan;
  bool omits_nan;
  bool keeps_payload;
  bool is_abs;
  bool is_boolean;
};

/// Shifts an element of `width` bytes left until it fills the top of a 32-bit word, which is how
/// the GPU kernels hold it: the byte 0x12 becomes 0x12000000. An element of 8 bytes is left as it
/// is.
std::int64_t in_top_bits(std::int64_t bits, std::int64_t width);

KeyFormula formula_of(const core::KeyRule& rule);
ValueRule value_rule(const core::KeyRule& rule, DType dtype, bool with_indices);

}  // namespace argpeak::device
