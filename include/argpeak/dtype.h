// The element types that arrays may have (DType), a table of their properties, and the mapping from
// C++ types to them.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "argpeak/export.h"

namespace argpeak {

enum class DType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  float8_e4m3fn,
  float8_e5m2,
};

namespace detail {

enum class TypeClass : std::uint8_t { boolean, signed_integer, unsigned_integer, floating };

struct TypeInfo {
  std::string_view name;
  /// The size of one element, in bytes.
  std::int64_t width;
  TypeClass type_class;
  /// How many of a float's bits hold its fraction (mantissa), such as 23 for float32. They are the
  /// lowest bits, below the exponent and the sign. It is 0 for other types.
  int fraction_bits;
  int dlpack_code;
  /// Whether a float type can represent infinity. A type that cannot has just one NaN of each sign,
  /// in which all the exponent and fraction bits are set.
  bool has_infinity = true;
};

/// Every type, in DType's order. The library and all its bindings read this table.
inline constexpr std::array<TypeInfo, 15> kTypes{{
    {"bool", 1, TypeClass::boolean, 0, 6},
    {"int8", 1, TypeClass::signed_integer, 0, 0},
    {"int16", 2, TypeClass::signed_integer, 0, 0},
    {"int32", 4, TypeClass::signed_integer, 0, 0},
    {"int64", 8, TypeClass::signed_integer, 0, 0},
    {"uint8", 1, TypeClass::unsigned_integer, 0, 1},
    {"uint16", 2, TypeClass::unsigned_integer, 0, 1},
    {"uint32", 4, TypeClass::unsigned_integer, 0, 1},
    {"uint64", 8, TypeClass::unsigned_integer, 0, 1},
    {"float16", 2, TypeClass::floating, 10, 2},
    {"bfloat16", 2, TypeClass::floating, 7, 4},
    {"float32", 4, TypeClass::floating, 23, 2},
    {"float64", 8, TypeClass::floating, 52, 2},
    {"float8_e4m3fn", 1, TypeClass::floating, 3, 10, false},
    {"float8_e5m2", 1, TypeClass::floating, 2, 12},
}};
inline constexpr TypeInfo kUnknownType{"unknown", 1, TypeClass::boolean, 0, -1};

constexpr const TypeInfo& info_of(DType dtype) {
  const auto place = static_cast<std::size_t>(dtype);
  return place < kTypes.size() ? kTypes[place] : kUnknownType;
}

/// Returns the first type in the table that has this class and this width.
constexpr DType type_with(TypeClass type_class, std::int64_t width) {
  std::size_t place = 0;
  while (kTypes[place].type_class != type_class || kTypes[place].width != width) ++place;
  return static_cast<DType>(place);
}

}  // namespace detail

/// Gives the size of one element, in bytes.
constexpr std::int64_t size_of(DType dtype) { return detail::info_of(dtype).width; }

/// Gives the type's name as NumPy spells it, such as "float32".
ARGPEAK_API std::string_view name_of(DType dtype);

/// Gives the type of the values that absmax and absmin return. A signed integer type becomes the
/// unsigned type of the same width, because the absolute value of -128 does not fit int8. Every
/// other type stays the same.
constexpr DType magnitude_of(DType dtype) {
  if (detail::info_of(dtype).type_class != detail::TypeClass::signed_integer) return dtype;
  return detail::type_with(detail::TypeClass::unsigned_integer, size_of(dtype));
}

/// A C++ type from which a view can deduce its DType: bool, an integer type, float or double. C++20
/// has no 8- or 16-bit floats, so for those, pass the DType to the view's constructor.
template <typename T>
concept Element =
    (std::integral<T> && sizeof(T) <= 8) || std::same_as<T, float> || std::same_as<T, double>;

template <Element T>
constexpr DType dtype_of() {
  using detail::TypeClass;
  constexpr TypeClass kClass = std::same_as<T, bool>    ? TypeClass::boolean
                               : std::floating_point<T> ? TypeClass::floating
                               : std::is_signed_v<T>    ? TypeClass::signed_integer
                                                        : TypeClass::unsigned_integer;
  return detail::type_with(kClass, sizeof(T));
}

}  // namespace argpeak
