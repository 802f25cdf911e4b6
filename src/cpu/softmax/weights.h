// Sums of the weights that core/weight.h defines, and the scale of their exponents.
//
// A logit's weight is 2^((logit - best) * scale), where `best` is the largest logit of its set.
// Weights are rounded to whole units, so that their sum does not depend on the order of addition.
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

/// A weight does not fit a 32-bit vector lane, so the kernels add it up in two parts: high * 2^22 +
/// low.
inline constexpr int kLowBits = ARGPEAK_WEIGHT_BITS / 2;
/// The most weights that one 32-bit lane may add up before its sums must be moved to wider numbers.
inline constexpr std::int64_t kMostTerms = 256;
inline constexpr int kWeightlessDepth = ARGPEAK_WEIGHTLESS_DEPTH;

struct WeightSum {
  Weight whole() const { return Weight{high} * (1 << kLowBits) + low; }

  std::int64_t high = 0;
  std::int64_t low = 0;
};

/// Converts the two parts of a sum of weights to a plain number, in which the best logit's weight
/// is 1.
inline double total_of(double high, double low) { return (high + low * 0x1p-22) * 0x1p-22; }

/// Tells whether a set must be computed in double precision. Besides float64 input, an extreme
/// temperature needs that: in float32 the scale, or a difference of logits that still has weight,
/// would overflow.
inline bool needs_doubles(DType dtype, double temperature) {
  return dtype == DType::float64 || !(temperature >= 0x1p-100 && temperature <= 0x1p100);
}

/// Gives the factor log2(e) / temperature, which turns a difference of logits into an exponent of
/// 2. It is kept from being 0 or infinite, so that its product with a difference is never NaN.
template <typename Real>
Real scale_for(double temperature) {
  constexpr double kLeast = 0x1p-1000;
  return static_cast<Real>(std::max(std::numbers::log2e / std::max(temperature, kLeast), kLeast));
}

/// The natural logarithm of a positive, normal number. std::log is not used because its results
/// differ between C libraries.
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
