// Converts the 16-bit floats to and from float32, and the 8-bit floats and bool to float32. C++20
// has none of these float types, so each is a struct of bits that is converted field by field.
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

/// Returns bits >> shift, rounded to the nearest integer. A tie goes to the even one.
constexpr std::uint32_t shift_rounding(std::uint32_t bits, std::uint32_t shift) {
  return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

/// The upper 16 bits of a float32.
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

/// IEEE half precision: a sign, 5 bits of exponent and 10 bits of fraction.
struct Float16 {
  /// What to add to a float16's exponent field to get a float32's: the difference of their biases.
  static constexpr std::uint32_t kRebias = 127 - 15;
  static constexpr std::uint16_t kInfinity = 0x7C00;
  static constexpr std::uint16_t kNan = 0x7E00;

  Float16() = default;
  explicit Float16(float value) {
    const auto wide = bits_as<std::uint32_t>(value);
    const std::uint32_t size = wide & 0x7FFF'FFFF;
    const std::uint32_t exponent = size >> 23;
    std::uint32_t narrow = 0;
    // The three cases are a NaN or a number too large for float16, a normal float16, and a
    // subnormal one. Anything smaller rounds to zero.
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
    // A normal number's exponent field grows by kRebias, which is 112. An infinity or a NaN has the
    // exponent field 31, which must become float32's 255, so it gets kRebias twice: 31 + 224 = 255.
    const std::uint32_t normal = (size << 13) + ((size >= kInfinity ? 2 * kRebias : kRebias) << 23);
    const auto subnormal = bits_as<std::uint32_t>(static_cast<float>(size) * 0x1p-24F);
    return bits_as<float>((bits & 0x8000U) << 16 | (size < 0x400 ? subnormal : normal));
  }

  std::uint16_t bits;
};

/// The upper 8 bits of a float16.
struct Float8E5M2 {
  explicit operator float() const {
    return static_cast<float>(bits_as<Float16>(static_cast<std::uint16_t>(bits << 8)));
  }

  std::uint8_t bits;
};

/// A sign, 4 bits of exponent and 3 bits of fraction. The type has no infinity. A value is NaN if
/// all its exponent and fraction bits are set.
struct Float8E4M3 {
  explicit operator float() const {
    const int size = (bits & 0x7F) == 0x7F ? Float16::kNan : (bits & 0x7F) << 7;
    // Move the fields to their places in a float16. That type's exponent bias is 15 rather than 7,
    // so the result is too small by 2^8, which the multiplication corrects.
    const auto half = static_cast<std::uint16_t>((bits & 0x80) << 8 | size);
    return static_cast<float>(bits_as<Float16>(half)) * 256;
  }

  std::uint8_t bits;
};

/// A bool as it lies in the caller's memory, where any byte other than 0 means true.
struct Truth {
  explicit operator float() const { return bits != 0 ? 1 : 0; }

  std::uint8_t bits;
};

/// Returns the bits of Half(0.0F + float(term)), without converting to float and back. This is a
/// shortcut for a sum that starts at zero and has only one term. Adding zero leaves a value as it
/// is, with two exceptions: -0 becomes +0, and a NaN becomes Half::kNan (a Float16 keeps its sign).
template <typename Half>
constexpr std::uint16_t added_to_zero(Half term) {
  const int nan = Half::kNan | (std::is_same_v<Half, Float16> ? term.bits & 0x8000 : 0);
  const int number = term.bits == 0x8000 ? 0 : term.bits;
  return static_cast<std::uint16_t>((term.bits & 0x7FFF) > Half::kInfinity ? nan : number);
}

}  // namespace argpeak::core
