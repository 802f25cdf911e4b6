// Questions about element types that the library asks internally, and a switch from an element's
// width to an integer type. The public list of types is in argpeak/dtype.h.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "argpeak/dtype.h"

namespace argpeak::core {

using detail::info_of;
using detail::kTypes;
using detail::TypeClass;

constexpr bool is_float(DType dtype) { return info_of(dtype).type_class == TypeClass::floating; }
constexpr bool is_signed_integer(DType dtype) {
  return info_of(dtype).type_class == TypeClass::signed_integer;
}
constexpr bool is_integer(DType dtype) {
  return is_signed_integer(dtype) || info_of(dtype).type_class == TypeClass::unsigned_integer;
}

/// Returns the bit pattern of a float type's highest value, not counting NaNs. That value is
/// +infinity or, in a type without infinities, the largest finite number.
constexpr std::uint64_t infinity_bits(DType dtype) {
  const int fraction_bits = info_of(dtype).has_infinity ? info_of(dtype).fraction_bits : 1;
  return UINT64_MAX >> (65 - 8 * size_of(dtype)) >> fraction_bits << fraction_bits;
}

/// Throws the TypeError for an element type that argpeak does not support. `found` begins the
/// message, and says which argument has which type.
[[noreturn]] void fail_unsupported(const std::string& found, bool is_complex = false);

/// Turns a width that is known only at run time into a type. It calls `function` with a zero of the
/// signed integer type that is `width` bytes wide, and `function` gets the type from decltype.
template <typename Function>
constexpr decltype(auto) with_width(std::int64_t width, Function&& function) {
  switch (width) {
    case 1:
      return function(std::int8_t{});
    case 2:
      return function(std::int16_t{});
    case 4:
      return function(std::int32_t{});
    default:
      return function(std::int64_t{});
  }
}

}  // namespace argpeak::core
