// Defines Number, the type of the `threshold` option of the searches for peaks. A Number holds the
// value of any element exactly, including the 64-bit integers that a double would round. It is long
// double where that type is precise enough, and otherwise a pair of doubles.
#pragma once

#include <concepts>
#include <limits>
#include <type_traits>

namespace argpeak {
namespace detail {

/// Holds a number as the sum of two doubles: `rounded_` is the nearest double, and `rest_` is what
/// that rounding lost. `rest_` is 0 except for 64-bit integers that a double cannot hold.
class SplitNumber {
 public:
  SplitNumber() = default;

  template <std::floating_point T>
  SplitNumber(T number) : rounded_(static_cast<double>(number)) {}

  template <std::integral T>
  SplitNumber(T integer) : rounded_(static_cast<double>(integer)) {
    if constexpr (sizeof(T) == 8) {
      // The integer is split into its upper and lower 32 bits. A double holds each part exactly,
      // and also the result of each step below, so the remainder is exact.
      const T low = integer & 0xFFFFFFFF;
      rest_ = static_cast<double>(integer - low) - rounded_ + static_cast<double>(low);
    }
  }

  explicit operator double() const { return rounded_; }

  /// Compares two numbers exactly. The result is false if either number is NaN.
  bool operator<=(const SplitNumber& other) const {
    return rounded_ < other.rounded_ || (rounded_ == other.rounded_ && rest_ <= other.rest_);
  }

 private:
  double rounded_ = 0;
  double rest_ = 0;
};

}  // namespace detail

/// Holds any integer or float exactly, and converts from either.
using Number = std::conditional_t<(std::numeric_limits<long double>::digits >= 64), long double,
                                  detail::SplitNumber>;

}  // namespace argpeak
