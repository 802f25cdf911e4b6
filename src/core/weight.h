// Defines the weight of a logit, which is its softmax term before the division by the row's total.
// The results of sample and most_likely are specified in terms of these weights, and the CPU's
// vector kernels repeat the same steps in each lane. This file is plain C without includes, so that
// an OpenCL or CUDA kernel can include it too. It must be compiled without fused multiply-add,
// which would round differently.
//
// A logit's exponent is (logit - best) * log2(e) / temperature, where `best` is the row's largest
// logit. Its weight is 2 to that power, rounded to a whole number of units, and a unit is 2^-44.
// Whole numbers add up to the same sum in any order, so no result depends on the vector width, the
// threads or the memory layout.
#pragma once

#ifndef ARGPEAK_WEIGHT_FUNCTION
#define ARGPEAK_WEIGHT_FUNCTION static inline
#endif

/// The best logit's weight is 2^44 units. Rounding a weight changes it by at most half a unit, so
/// even a billion roundings change a row's total by less than 3e-5 of the best logit's weight.
#define ARGPEAK_WEIGHT_BITS 44  // NOLINT(modernize-macro-to-enum)
/// A logit whose exponent is below -ARGPEAK_WEIGHTLESS_DEPTH weighs less than half a unit, so its
/// weight rounds to 0.
#define ARGPEAK_WEIGHTLESS_DEPTH (ARGPEAK_WEIGHT_BITS + 2)

/// This is 1.5 * 2^23, where neighbouring floats are exactly 1 apart. Adding it to a number within
/// 2^22 of zero therefore rounds that number to an integer. The integer can be had by subtracting
/// the constant again, or read from the lowest bits of the sum.
#define ARGPEAK_ROUND_TO_INTEGER 0x1.8p23F

/// The coefficients of a polynomial that approximates 2^f for f from -1/2 to 1/2, from that of f^5
/// down to the constant. Among the polynomials of this degree that give exactly 1 at f = 0, this
/// one has the least relative error.
#define ARGPEAK_POWER_OF_TWO_TERMS \
  {0.0013264727F, 0.009671513F, 0.055507336F, 0.24022242F, 0.693147F, 1.0F}

/// Returns 2^exponent, for an exponent from -125 to 0. The relative error is under 2e-7.
ARGPEAK_WEIGHT_FUNCTION float argpeak_power_of_two(float exponent) {
  union {
    float number;
    unsigned bits;
  } rounded, power;
  rounded.number = exponent + ARGPEAK_ROUND_TO_INTEGER;
  const float whole = rounded.number - ARGPEAK_ROUND_TO_INTEGER;
  const float fraction = exponent - whole;

  const float terms[] = ARGPEAK_POWER_OF_TWO_TERMS;  // NOLINT(modernize-avoid-c-arrays)
  power.number = terms[0];
  for (int i = 1; i < 6; ++i) power.number = power.number * fraction + terms[i];

  // The lowest bits of rounded.bits hold `whole` as an integer, and the shift moves them to a
  // float's exponent field. Adding them there multiplies 2^fraction by 2^whole.
  power.bits += rounded.bits << 23;
  return power.number;
}

/// Returns the weight for an exponent, as a whole number of units, which a float holds exactly.
ARGPEAK_WEIGHT_FUNCTION float argpeak_weight(float exponent) {
  if (!(exponent >= -ARGPEAK_WEIGHTLESS_DEPTH)) return 0;
  const float units = argpeak_power_of_two(exponent) * 0x1p44F;
  // Adding and subtracting 2^23 rounds a smaller float to a whole number. A float of 2^23 or more
  // is a whole number already.
  return units < 0x1p23F ? (units + 0x1p23F) - 0x1p23F : units;
}
