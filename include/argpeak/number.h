// A number that holds any element exactly, also where long double is only a double.
#pragma once

#include <concepts>
#include <limits>
#include <type_traits>

namespace argpeak {
namespace detail {

/// The nearest double, and what an integer has beyond it.
class SplitNumber {
 public:
  SplitNumber() = default;

  template <std::floating_point T>
  SplitNumber(T number) : rounded_(static_cast<double>(number)) {}

  template <std::integral T>
  SplitNumber(T integer) : rounded_(static_cast<double>(integer)) {
    if constexpr (sizeof(T) == 8) {
      // Both parts are doubles, and so is each step.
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

/// Give it any integer or float.
using Number = std::conditional_t<(std::numeric_limits<long double>::digits >= 64), long double,
                                  detail::SplitNumber>;

}  // namespace argpeak
