// The element types.
#pragma once

#include <concepts>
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
};

/// Bytes in one element.
constexpr std::int64_t size_of(DType dtype) {
  switch (dtype) {
    case DType::int16:
    case DType::uint16:
    case DType::float16:
    case DType::bfloat16:
      return 2;
    case DType::int32:
    case DType::uint32:
    case DType::float32:
      return 4;
    case DType::int64:
    case DType::uint64:
    case DType::float64:
      return 8;
    default:
      return 1;
  }
}

/// NumPy's name for the type.
ARGPEAK_API std::string_view name_of(DType dtype);

/// The type that absmax and absmin return: unsigned for a signed integer, otherwise the same.
constexpr DType magnitude_of(DType dtype) {
  switch (dtype) {
    case DType::int8:
      return DType::uint8;
    case DType::int16:
      return DType::uint16;
    case DType::int32:
      return DType::uint32;
    case DType::int64:
      return DType::uint64;
    default:
      return dtype;
  }
}

/// A C++ type that has a DType. C++20 has no 16-bit floats: name their DType instead.
template <typename T>
concept Element =
    (std::integral<T> && sizeof(T) <= 8) || std::same_as<T, float> || std::same_as<T, double>;

template <Element T>
constexpr DType dtype_of() {
  if constexpr (std::same_as<T, bool>) {
    return DType::boolean;
  } else if constexpr (std::floating_point<T>) {
    return sizeof(T) == 4 ? DType::float32 : DType::float64;
  } else {
    constexpr DType kNarrow = sizeof(T) == 1 ? DType::int8 : DType::int16;
    constexpr DType kWide = sizeof(T) == 4 ? DType::int32 : DType::int64;
    constexpr DType kSigned = sizeof(T) <= 2 ? kNarrow : kWide;
    return std::is_signed_v<T> ? kSigned : magnitude_of(kSigned);
  }
}

}  // namespace argpeak
