// The weight of a logit, which sample and most_likely are defined by. The CPU's vector kernels
// repeat these steps lane by lane. This file is plain C without includes, so that an OpenCL or CUDA
// kernel can include it too. It must be compiled without fused multiplications and additions.
//
// A logit's exponent is (logit - best) * log2(e) / temperature, and its weight is 2 to that power,
// rounded to a whole number of units of 2^-44. Whole numbers add up to the same sum in any order,
// so no result depends on the vector width, the threads or the memory layout.
#pragma once

#ifndef ARGPEAK_WEIGHT_FUNCTION
#define ARGPEAK_WEIGHT_FUNCTION static inline
#endif

/// The best logit weighs 2 to this many units, so that a billion roundings stay within 2e-5.
#define ARGPEAK_WEIGHT_BITS 44  // NOLINT(modernize-macro-to-enum)
/// An exponent below minus this gives less than half a unit, and so no weight.
#define ARGPEAK_WEIGHTLESS_DEPTH (ARGPEAK_WEIGHT_BITS + 2)

/// Floats of this size are 1 apart. Adding it to a number within 2^22 of zero therefore rounds that
/// number to an integer, which is then also in the lowest bits of the sum.
#define ARGPEAK_ROUND_TO_INTEGER 0x1.8p23F

/// The coefficients of a polynomial for 2^f, from the fifth power down. Of those that give exactly
/// 1 at 0, it has the least relative error for f from -1/2 to 1/2.
#define ARGPEAK_POWER_OF_TWO_TERMS \
  {0.0013264727F, 0.009671513F, 0.055507336F, 0.24022242F, 0.693147F, 1.0F}

/// For exponents from -125 to 0. The relative error is under 2e-7.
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

  // Adding the whole part to a float's exponent field multiplies the float by 2^whole.
  power.bits += rounded.bits << 23;
  return power.number;
}

/// The result is a whole number of units, which a float holds exactly.
ARGPEAK_WEIGHT_FUNCTION float argpeak_weight(float exponent) {
  if (!(exponent >= -ARGPEAK_WEIGHTLESS_DEPTH)) return 0;
  const float units = argpeak_power_of_two(exponent) * 0x1p44F;
  // Every float from 2^23 up is whole already.
  return units < 0x1p23F ? (units + 0x1p23F) - 0x1p23F : units;
}
