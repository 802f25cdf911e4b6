// The narrow types, as float32 and back, in integer arithmetic.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace argpeak::core {

template <typename To, typename From>
To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof(To));
  return to;
}

/// bits >> shift, to the nearest and ties to even.
constexpr std::uint32_t shift_rounding(std::uint32_t bits, std::uint32_t shift) {
  return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

struct BFloat16 {
  static constexpr std::uint16_t kInfinity = 0x7F80;
  static constexpr std::uint16_t kNan = 0x7FC0;

  BFloat16() = default;
  explicit BFloat16(float value) {
    const auto wide = bits_as<std::uint32_t>(value);
    const bool is_nan = (wide & 0x7FFF'FFFF) > 0x7F80'0000;
    bits = static_cast<std::uint16_t>(is_nan ? kNan : shift_rounding(wide, 16));
  }
  explicit operator float() const { return bits_as<float>(std::uint32_t{bits} << 16); }

  std::uint16_t bits;
};

struct Float16 {
  /// The difference between the two exponents' biases.
  static constexpr std::uint32_t kRebias = 127 - 15;
  static constexpr std::uint16_t kInfinity = 0x7C00;
  static constexpr std::uint16_t kNan = 0x7E00;

  Float16() = default;
  explicit Float16(float value) {
    const auto wide = bits_as<std::uint32_t>(value);
    const std::uint32_t size = wide & 0x7FFF'FFFF;
    const std::uint32_t exponent = size >> 23;
    std::uint32_t narrow = 0;
    if (exponent >= kRebias + 31) {
      narrow = size > 0x7F80'0000 ? kNan : kInfinity;
    } else if (exponent > kRebias) {
      narrow = shift_rounding(size - (kRebias << 23), 13);
    } else if (exponent + 11 > kRebias) {
      narrow = shift_rounding((size & 0x7F'FFFF) | 0x80'0000, kRebias + 14 - exponent);
    }
    bits = static_cast<std::uint16_t>((wide >> 16 & 0x8000) | narrow);
  }

  explicit operator float() const {
    const std::uint32_t size = bits & 0x7FFFU;
    const std::uint32_t normal = (size << 13) + ((size >= kInfinity ? 2 * kRebias : kRebias) << 23);
    const auto subnormal = bits_as<std::uint32_t>(static_cast<float>(size) * 0x1p-24F);
    return bits_as<float>((bits & 0x8000U) << 16 | (size < 0x400 ? subnormal : normal));
  }

  std::uint16_t bits;
};

struct Float8E5M2 {
  explicit operator float() const {
    return static_cast<float>(bits_as<Float16>(static_cast<std::uint16_t>(bits << 8)));
  }

  std::uint8_t bits;
};

struct Float8E4M3 {
  explicit operator float() const {
    const int size = (bits & 0x7F) == 0x7F ? Float16::kNan : (bits & 0x7F) << 7;
    // As a float16, its exponent has a bias that is 8 too high.
    const auto half = static_cast<std::uint16_t>((bits & 0x80) << 8 | size);
    return static_cast<float>(bits_as<Float16>(half)) * 256;
  }

  std::uint8_t bits;
};

/// A bool, whose byte may be anything.
struct Truth {
  explicit operator float() const { return bits != 0 ? 1 : 0; }

  std::uint8_t bits;
};

/// The bits of Half(0.0F + float(term)), without the conversions.
template <typename Half>
constexpr std::uint16_t added_to_zero(Half term) {
  const int nan = Half::kNan | (std::is_same_v<Half, Float16> ? term.bits & 0x8000 : 0);
  const int number = term.bits == 0x8000 ? 0 : term.bits;
  return static_cast<std::uint16_t>((term.bits & 0x7FFF) > Half::kInfinity ? nan : number);
}

}  // namespace argpeak::core
