// Sums of the weights that core/weight.h defines, and the scale of their exponents.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numbers>

#include "core/arithmetic.h"
#include "core/half.h"
#include "core/weight.h"

namespace argpeak::cpu {

/// A sum of weights, in units of 2^-44.
using Weight = core::Wide;

/// Lanes are 32 bits wide, so they add up a weight in two parts: high * 2^22 + low.
inline constexpr int kLowBits = ARGPEAK_WEIGHT_BITS / 2;
/// So many weights fit a lane's sums.
inline constexpr std::int64_t kMostTerms = 256;
inline constexpr int kWeightlessDepth = ARGPEAK_WEIGHTLESS_DEPTH;

struct WeightSum {
  Weight whole() const { return Weight{high} * (1 << kLowBits) + low; }

  std::int64_t high = 0;
  std::int64_t low = 0;
};

/// The sum as a multiple of the best's weight.
inline double total_of(double high, double low) { return (high + low * 0x1p-22) * 0x1p-22; }

/// Beyond these temperatures a float32 scale, or a difference that matters, would overflow.
inline bool needs_doubles(DType dtype, double temperature) {
  return dtype == DType::float64 || !(temperature >= 0x1p-100 && temperature <= 0x1p100);
}

/// It is never 0 or infinite, so that no product with a difference is NaN.
template <typename Real>
Real scale_for(double temperature) {
  constexpr double kLeast = 0x1p-1000;
  return static_cast<Real>(std::max(std::numbers::log2e / std::max(temperature, kLeast), kLeast));
}

/// Of a positive, normal number. The C libraries' logarithms differ from each other.
inline double natural_log(double x) {
  constexpr auto kSqrtHalf = std::uint64_t{0x3FE6'A09E'667F'3BCD};
  constexpr auto kOne = std::uint64_t{1023} << 52;
  // x = m * 2^(biased - 1023), with m between the square roots of 1/2 and 2.
  const std::uint64_t biased = (core::bits_as<std::uint64_t>(x) + kOne - kSqrtHalf) >> 52;
  const auto m = core::bits_as<double>(core::bits_as<std::uint64_t>(x) + kOne - (biased << 52));
  const double s = (m - 1) / (m + 1);
  double series = 0;
  for (int odd = 13; odd > 0; odd -= 2) series = series * (s * s) + 2.0 / odd;
  return (static_cast<int>(biased) - 1023) * std::numbers::ln2 + s * series;
}

}  // namespace argpeak::cpu
