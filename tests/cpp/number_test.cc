// Arithmetic of our own, beside this system's.
#include "argpeak/number.h"

#include <cmath>
#include <utility>
#include <vector>

#include "core/arithmetic.h"
#include "support/fixtures.h"

namespace argpeak::test {
namespace {

TEST(SplitNumber, OrdersAllElementsExactly) {
  std::vector<std::pair<detail::SplitNumber, long double>> numbers;
  const auto add = [&](auto number) { numbers.emplace_back(number, number); };
  for (const int power : {0, 32, 53, 54, 62, 63}) {
    for (const std::int64_t step : {-1025, -513, -2, -1, 0, 1, 2, 1024}) {
      const std::uint64_t bits = (std::uint64_t{1} << power) + static_cast<std::uint64_t>(step);
      add(bits);
      add(static_cast<std::int64_t>(bits));
      add(static_cast<std::int64_t>(0 - bits));
      add(static_cast<double>(bits));
    }
  }
  for (const double number : {-HUGE_VAL, -0.0, 0.5, 5e-324, HUGE_VAL, std::nan("")}) add(number);
  for (const auto& [a, wide_a] : numbers) {
    for (const auto& [b, wide_b] : numbers)
      ASSERT_EQ(a <= b, wide_a <= wide_b) << wide_a << " " << wide_b;
  }
}

TEST(Divisor, DividesAllNumbersExactly) {
  std::vector<std::int64_t> numbers{7, 133, 1000003, INT64_MAX - 1, INT64_MAX};
  for (const int power : {1, 31, 32, 53, 62}) {
    for (const int step : {-1, 0, 1}) numbers.push_back((std::int64_t{1} << power) + step);
  }
  for (const std::int64_t divisor : numbers) {
    for (const std::int64_t near : numbers) {
      for (const std::int64_t number : {near - 1, near, near - near % divisor}) {
        std::int64_t remainder = number;
        ASSERT_EQ(core::Divisor(divisor).take(remainder), number / divisor);
        ASSERT_EQ(remainder, number % divisor);
      }
    }
  }
}

}  // namespace
}  // namespace argpeak::test
