// Computes and adds up the weights of logits, a vector at a time. A logit's "weight" is its
// exponential relative to the best logit, so it lies between 0 and 1. Weights are rounded to whole
// units of 2^-44 and added as integers, so that the sum does not depend on their order
// (core/weight.h).
//
// Highway includes this file once for each instruction set, which is why the include guard toggles.
#if defined(ARGPEAK_CPU_WEIGHTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_WEIGHTS_INL_H
#undef ARGPEAK_CPU_WEIGHTS_INL_H
#else
#define ARGPEAK_CPU_WEIGHTS_INL_H
#endif

#include "cpu/simd/vector-inl.h"
#include "cpu/softmax/weights.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// Computes the weights of a vector of logits, and keeps a sum of weights for each lane. Weights
/// are computed in float32 even if the logits are doubles.
template <typename Real>
class Weigher {
 public:
  using Singles = hn::Rebind<float, Tag<Real>>;
  using Integers = hn::Rebind<std::int32_t, Tag<Real>>;
  using Bits = hn::Rebind<std::uint32_t, Tag<Real>>;

  static HWY_INLINE Vector<Real> exponent(Vector<Real> x, Vector<Real> best, Vector<Real> scale) {
    return hn::Mul(hn::Sub(x, best), scale);
  }

  /// Gives 2^exponent in the lanes where `counts` is true, and 0 in the others. For exponents from
  /// -125 to 0, the relative error is about 2e-7 at most.
  static HWY_INLINE hn::Vec<Singles> power_of_two(Vector<Real> exponent,
                                                  hn::Mask<Tag<Real>> counts) {
    if constexpr (std::is_same_v<Real, float>) {
      return hn::IfThenElseZero(counts, power_of_two(exponent));
    } else {
      const auto t =
          hn::DemoteTo(Singles(), hn::IfThenElse(counts, exponent, hn::Set(Tag<Real>(), 1)));
      return hn::IfThenZeroElse(hn::Eq(t, single(1)), power_of_two(t));
    }
  }

  HWY_INLINE Weigher() : high_(hn::Zero(Bits())), low_(hn::Zero(Bits())) {}

  /// Adds each lane of `weight` to that lane's sum. A weight is split into two integers: a "high"
  /// part that counts units of 2^-22, and a "low" part that counts the remainder in units of 2^-44.
  ///
  /// Each part is rounded by adding an offset. For example, floats from 2 to 4 are 2^-22 apart, so
  /// the bits of weight + 2 are the bits of 2 plus the weight's number of units of 2^-22. Those
  /// bits are added up as integers, and flush() subtracts the offset's bits once for each call of
  /// add().
  HWY_INLINE void add(hn::Vec<Singles> weight) {
    const auto rounded = hn::Add(weight, single(kHighOffset));
    const auto rest = hn::Sub(weight, hn::Sub(rounded, single(kHighOffset)));
    high_ = hn::Add(high_, hn::BitCast(Bits(), rounded));
    low_ = hn::Add(low_, hn::BitCast(Bits(), hn::Add(rest, single(kLowOffset))));
    ++terms_;
  }

  /// Calls take(lane, high, low) with the two parts of each lane's sum, and then resets the sums to
  /// 0.
  template <typename Take>
  HWY_INLINE void flush(const Take& take) {
    std::array<std::int32_t, kLanes<Real>> high;
    std::array<std::int32_t, kLanes<Real>> low;
    hn::StoreU(without(kHighOffset, high_), Integers(), high.data());
    hn::StoreU(without(kLowOffset, low_), Integers(), low.data());
    for (std::int64_t lane = 0; lane < kLanes<Real>; ++lane) take(lane, high[lane], low[lane]);
    high_ = low_ = hn::Zero(Bits());
    terms_ = 0;
  }

 private:
  /// The offsets that add() rounds with. Consecutive float32 values are 2^-22 apart just above
  /// kHighOffset, and 2^-44 apart on both sides of kLowOffset, since a remainder may be negative.
  static constexpr float kHighOffset = 2;
  static constexpr float kLowOffset = 0x1.8p-21F;

  static HWY_INLINE hn::Vec<Singles> single(float value) { return hn::Set(Singles(), value); }

  /// Gives 2^exponent by the same steps as argpeak_power_of_two() in core/weight.h, so that the
  /// bits agree. The exponent is split into the nearest whole number and a fraction. A polynomial
  /// gives 2^fraction, and adding the whole number to that float's exponent field multiplies it by
  /// 2^whole.
  static HWY_INLINE hn::Vec<Singles> power_of_two(hn::Vec<Singles> exponent) {
    const auto rounded = hn::Add(exponent, single(ARGPEAK_ROUND_TO_INTEGER));
    const auto whole = hn::Sub(rounded, single(ARGPEAK_ROUND_TO_INTEGER));
    const auto fraction = hn::Sub(exponent, whole);

    constexpr std::array kTerms = ARGPEAK_POWER_OF_TWO_TERMS;
    auto power = single(kTerms[0]);
#pragma GCC unroll 5
    for (std::size_t i = 1; i < kTerms.size(); ++i)
      power = hn::Add(hn::Mul(power, fraction), single(kTerms[i]));

    const auto whole_as_exponent = hn::ShiftLeft<23>(hn::BitCast(Bits(), rounded));
    return hn::BitCast(Singles(), hn::Add(hn::BitCast(Bits(), power), whole_as_exponent));
  }

  HWY_INLINE hn::Vec<Integers> without(float offset, hn::Vec<Bits> sums) const {
    const auto each = core::bits_as<std::uint32_t>(offset);
    return hn::BitCast(Integers(), hn::Sub(sums, hn::Set(Bits(), each * terms_)));
  }

  hn::Vec<Bits> high_;
  hn::Vec<Bits> low_;
  std::uint32_t terms_ = 0;
};

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
