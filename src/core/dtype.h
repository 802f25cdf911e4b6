// Facts about the element types that only the library needs.
#pragma once

#include <cstddef>
#include <cstdint>

#include "argpeak/dtype.h"

namespace argpeak::core {

inline constexpr std::size_t kDTypeCount = static_cast<std::size_t>(DType::float64) + 1;

inline constexpr const char* kSupportedDTypes =
    "bool, int8 to int64, uint8 to uint64, float16, bfloat16, float32 and float64";

constexpr bool is_float(DType dtype) { return dtype >= DType::float16; }
constexpr bool is_signed_integer(DType dtype) {
  return dtype >= DType::int8 && dtype <= DType::int64;
}
constexpr bool is_integer(DType dtype) { return dtype >= DType::int8 && dtype <= DType::uint64; }

/// The bits of +infinity in a float type.
constexpr std::uint64_t infinity_bits(DType dtype) {
  switch (dtype) {
    case DType::float16:
      return 0x7C00;
    case DType::bfloat16:
      return 0x7F80;
    case DType::float32:
      return 0x7F80'0000;
    default:
      return 0x7FF0'0000'0000'0000;
  }
}

/// Calls `function` with a zero of the signed integer type that is `width` bytes wide.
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
