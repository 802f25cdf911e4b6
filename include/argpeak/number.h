// The type of a threshold. It holds any element exactly, including the 64-bit integers that a
// double would round, even on systems where long double is no wider than double.
#pragma once

#include <concepts>
#include <limits>
#include <type_traits>

namespace argpeak {
namespace detail {

/// Holds a number as the nearest double, plus the remainder that rounding an integer to it has
/// lost.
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

  /// False if either is NaN.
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
