// Integer helpers for sizes, and access to elements at any address.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "core/dtype.h"
#include "system/system.h"

namespace argpeak::core {

using system::Wide;

struct Range {
  std::int64_t begin;
  std::int64_t end;

  std::int64_t size() const { return end - begin; }
  bool operator==(const Range&) const = default;
};

/// For a >= 0 and b > 0. Never overflows.
constexpr std::int64_t divide_up(std::int64_t a, std::int64_t b) {
  return a <= b ? std::int64_t{a != 0} : (a - 1) / b + 1;
}

constexpr std::int64_t round_up(std::int64_t a, std::int64_t multiple) {
  return divide_up(a, multiple) * multiple;
}

/// The size of nearly equal pieces of at most `most`.
constexpr std::int64_t even_piece(std::int64_t length, std::int64_t most) {
  return divide_up(length, divide_up(length, most < 1 ? 1 : most));
}

/// a * b / c, rounded down or up, where the product may pass 63 bits. None is negative.
constexpr std::int64_t scale_down(std::int64_t a, std::int64_t b, std::int64_t c) {
  std::int64_t product = 0;
  if (!__builtin_mul_overflow(a, b, &product)) return product / c;
  return static_cast<std::int64_t>(Wide{a} * b / c);
}

constexpr std::int64_t scale_up(std::int64_t a, std::int64_t b, std::int64_t c) {
  const std::int64_t down = scale_down(a, b, c);
  return down + (Wide{down} * c != Wide{a} * b ? 1 : 0);
}

/// Divides by multiplying, which is several times as fast. The divisor is positive.
class Divisor {
 public:
  explicit Divisor(std::int64_t divisor = 1)
      : divisor_(divisor), inverse_(UINT64_MAX / static_cast<std::uint64_t>(divisor)) {}

  /// Leaves the remainder in `number`, which is not negative.
  std::int64_t take(std::int64_t& number) const {
    // At most one too low.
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

/// -1 for 8 bytes.
constexpr std::int64_t all_ones(std::int64_t width) {
  return static_cast<std::int64_t>(UINT64_MAX >> (64 - 8 * width));
}

inline std::int64_t load_index(const std::byte* address, std::int64_t width, bool is_signed) {
  const std::int64_t index =
      with_width(width, [&](auto zero) -> std::int64_t { return load<decltype(zero)>(address); });
  return is_signed ? index : index & all_ones(width);
}

/// Into an integer of `width` bytes. -1 becomes all ones.
inline void store_index(std::byte* address, std::int64_t width, std::int64_t index) {
  with_width(width, [&](auto zero) { store(address, static_cast<decltype(zero)>(index)); });
}

}  // namespace argpeak::core
