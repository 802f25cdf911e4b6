// Sums of the weights that core/weight.h defines, and the scale of their exponents.
//
// A "set" is the logits of one softmax. A logit's "weight" is 2^((logit - best) * scale), where
// `best` is the largest logit of its set, so the best logit has the weight 1. Weights are rounded
// to whole units of 2^-44, so that their sum does not depend on the order of addition.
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

/// A weight can be 2^44 units, which does not fit a 32-bit vector lane. So the kernels split it as
/// high * 2^kLowBits + low, and add up the two parts separately.
inline constexpr int kLowBits = ARGPEAK_WEIGHT_BITS / 2;
/// The most weights that one 32-bit lane may add up before its sums must be moved to wider numbers.
/// A part of a weight is at most 2^22, so this many add up to at most 2^30, which cannot overflow.
inline constexpr std::int64_t kMostTerms = 256;
/// A logit whose weight is below 2^-kWeightlessDepth rounds to 0 units, and so can be ignored.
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
  // These limits leave a wide margin to float32's range, which is about 2^-126 to 2^128.
  constexpr double kLowestTemperature = 0x1p-100;
  constexpr double kHighestTemperature = 0x1p100;
  return dtype == DType::float64 ||
         !(temperature >= kLowestTemperature && temperature <= kHighestTemperature);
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
  // Split x as m * 2^(biased - 1023), with m between sqrt(1/2) and sqrt(2). Adding kOne - kSqrtHalf
  // to the bits of x carries into the exponent field just when the significand is at least sqrt(2).
  const std::uint64_t biased = (core::bits_as<std::uint64_t>(x) + kOne - kSqrtHalf) >> 52;
  const auto m = core::bits_as<double>(core::bits_as<std::uint64_t>(x) + kOne - (biased << 52));
  // ln(m) = 2 * (s + s^3/3 + s^5/5 + ...), which converges quickly because |s| < 0.18.
  const double s = (m - 1) / (m + 1);
  double series = 0;
  for (int odd = 13; odd > 0; odd -= 2) series = series * (s * s) + 2.0 / odd;
  return (static_cast<int>(biased) - 1023) * std::numbers::ln2 + s * series;
}

}  // namespace argpeak::cpu
