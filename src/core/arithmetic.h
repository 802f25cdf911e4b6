// Integer arithmetic on sizes that avoids overflow, and functions that read and write elements at
// addresses that need not be aligned.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/dtype.h"
#include "system/system.h"

namespace argpeak::core {

using system::Wide;

/// The integers from `begin` up to, but not including, `end`.
struct Range {
  std::int64_t begin;
  std::int64_t end;

  std::int64_t size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

/// Returns a / b, rounded up, for a >= 0 and b > 0. Unlike (a + b - 1) / b, it cannot overflow.
constexpr std::int64_t divide_up(std::int64_t a, std::int64_t b) {
  return a <= b ? std::int64_t{a != 0} : (a - 1) / b + 1;
}

constexpr std::int64_t round_up(std::int64_t a, std::int64_t multiple) {
  return divide_up(a, multiple) * multiple;
}

/// Returns the piece size that divides `length` into as few pieces of at most `most` as possible,
/// and makes them nearly equal. For example, 10 in pieces of at most 8 gives 5 rather than 8 and 2.
constexpr std::int64_t even_piece(std::int64_t length, std::int64_t most) {
  return divide_up(length, divide_up(length, most < 1 ? 1 : most));
}

/// scale_down() returns a * b / c rounded down, and scale_up() returns it rounded up. Both are
/// exact even if a * b overflows int64. No argument may be negative.
constexpr std::int64_t scale_down(std::int64_t a, std::int64_t b, std::int64_t c) {
  std::int64_t product = 0;
  if (!__builtin_mul_overflow(a, b, &product)) return product / c;
  return static_cast<std::int64_t>(Wide{a} * b / c);
}

constexpr std::int64_t scale_up(std::int64_t a, std::int64_t b, std::int64_t c) {
  const std::int64_t down = scale_down(a, b, c);
  return down + (Wide{down} * c != Wide{a} * b ? 1 : 0);
}

/// Divides many numbers by one positive divisor. It multiplies by the divisor's inverse, which is
/// several times as fast as a division.
class Divisor {
 public:
  explicit Divisor(std::int64_t divisor = 1)
      : divisor_(divisor), inverse_(UINT64_MAX / static_cast<std::uint64_t>(divisor)) {}

  /// Returns the quotient, and replaces `number` with the remainder. `number` must not be negative.
  std::int64_t take(std::int64_t& number) const {
    // inverse_ is about 2^64 / divisor, so the upper 64 bits of the product estimate the quotient.
    // Because inverse_ was rounded down, the estimate is either right or too small by one.
    const auto guess =
        static_cast<std::int64_t>(Wide{static_cast<std::uint64_t>(number)} * inverse_ >> 64);
    const std::int64_t quotient = guess + (number - guess * divisor_ >= divisor_ ? 1 : 0);
    number -= quotient * divisor_;
    return quotient;
  }

 private:
  std::int64_t divisor_;
  std::uint64_t inverse_;
};

template <typename T>
T load(const std::byte* address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

template <typename T>
void store(std::byte* address, T value) {
  std::memcpy(address, &value, sizeof(T));
}

/// Returns the integer whose lowest `width` bytes have every bit set: 255 for 1 byte, and -1 for 8.
constexpr std::int64_t all_ones(std::int64_t width) {
  return static_cast<std::int64_t>(UINT64_MAX >> (64 - 8 * width));
}

/// Reads an integer of `width` bytes, and extends it to 64 bits by its sign or with zeros.
inline std::int64_t load_index(const std::byte* address, std::int64_t width, bool is_signed) {
  const std::int64_t index =
      with_width(width, [&](auto zero) -> std::int64_t { return load<decltype(zero)>(address); });
  return is_signed ? index : index & all_ones(width);
}

/// Stores an index as an integer of `width` bytes. In an unsigned type, -1 becomes the highest
/// value.
inline void store_index(std::byte* address, std::int64_t width, std::int64_t index) {
  with_width(width, [&](auto zero) { store(address, static_cast<decltype(zero)>(index)); });
}

}  // namespace argpeak::core
