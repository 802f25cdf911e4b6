// The softmax kernels that have one set of logits in each vector lane. lanes.h gives the contract
// of each. A "set" is the logits of one softmax, and a "tile" holds a piece of several neighbouring
// sets. A logit's "weight" is its exponential relative to the best logit of its set
// (core/weight.h), so its probability is its weight divided by the set's total weight.

#include "cpu/softmax/lanes.h"

#include <cassert>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/softmax/lanes.cc"
#include <hwy/foreach_target.h>

#include "cpu/softmax/weights-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename Real>
struct SoftmaxLanes {
  using V = Vector<Real>;
  using Position = typename LaneSums<Real>::Position;
  using Weights = Weigher<Real>;
  using Limits = std::numeric_limits<Real>;

  static HWY_INLINE V all(Real value) { return hn::Set(Tag<Real>(), value); }

  static void rank(const LaneSums<Real>& sums, const LogitTile<Real>& given, std::int64_t first) {
    assert(first + given.positions <= INT32_MAX);  // A Position may have only 32 bits.
    const Tag<Real> d;
    const Tag<Position> positions;
    const LogitTile<Real> tile = given;
    for (std::int64_t lane = 0; lane < sums.lanes; lane += kLanes<Real>) {
      V best = first == 0 ? all(-Limits::infinity()) : hn::Load(d, sums.best + lane);
      auto winner = first == 0 ? hn::Zero(positions) : hn::Load(positions, sums.winner + lane);
      auto position = splat<Position>(first);
      auto are_numbers = hn::Eq(best, best);
      const Real* next = tile.logits + lane;
#pragma GCC unroll 2
      for (std::int64_t p = 0; p < tile.positions; ++p, next += tile.pitch) {
        const V x = hn::LoadU(d, next);
        winner = hn::IfThenElse(hn::RebindMask(positions, hn::Gt(x, best)), position, winner);
        best = hn::Max(best, x);
        are_numbers = hn::And(are_numbers, hn::Eq(x, x));
        position = hn::Add(position, splat<Position>(1));
      }
      hn::Store(hn::IfThenElse(are_numbers, best, all(Limits::quiet_NaN())), d, sums.best + lane);
      hn::Store(winner, positions, sums.winner + lane);
    }
  }

  static void weigh(const LaneSums<Real>& sums, const LogitTile<Real>& given, std::int64_t first) {
    assert(given.positions <= kMostTerms);  // More weights could overflow a lane's 32-bit sums.
    const LogitTile<Real> tile = given;
    const V scale = all(sums.scale);
    for (std::int64_t lane = 0; lane < sums.lanes; lane += kLanes<Real>) {
      const V best = hn::Load(Tag<Real>(), sums.best + lane);
      Weights weigher;
      const Real* next = tile.logits + lane;
#pragma GCC unroll 4
      for (std::int64_t p = 0; p < tile.positions; ++p, next += tile.pitch) {
        const V exponent = Weights::exponent(hn::LoadU(Tag<Real>(), next), best, scale);
        weigher.add(Weights::power_of_two(exponent, hn::Ge(exponent, all(-kWeightlessDepth))));
      }
      double* HWY_RESTRICT high = sums.high + lane;
      double* HWY_RESTRICT low = sums.low + lane;
      if (first == 0) {
        std::fill_n(high, kLanes<Real>, 0);
        std::fill_n(low, kLanes<Real>, 0);
      }
      weigher.flush([&](std::int64_t i, std::int32_t own_high, std::int32_t own_low)
                        ARGPEAK_INLINE_LAMBDA {
                          high[i] += own_high;
                          low[i] += own_low;
                        });
    }
  }

  static void probabilities(const LaneSums<Real>& given, const Real* logits, bool log,
                            float* HWY_RESTRICT to) {
    // power_of_two() is valid only down to this exponent, near the smallest normal float32. A logit
    // with a lower exponent gets the probability 0.
    constexpr Real kLowestExponent = -125;
    const Tag<Real> d;
    const LaneSums<Real> sums = given;
    for (std::int64_t lane = 0; !log && lane < sums.lanes; lane += kLanes<Real>) {
      const V exponent = Weights::exponent(hn::LoadU(d, logits + lane),
                                           hn::Load(d, sums.best + lane), all(sums.scale));
      hn::StoreU(Weights::power_of_two(exponent, hn::Ge(exponent, all(kLowestExponent))),
                 typename Weights::Singles(), to + lane);
    }
    for (std::int64_t i = 0; !log && i < sums.lanes; ++i)
      to[i] /= static_cast<float>(total_of(sums.high[i], sums.low[i]));
    for (std::int64_t i = 0; log && i < sums.lanes; ++i) {
      const double exponent = (double{logits[i]} - sums.best[i]) * sums.scale;
      // The log-probability is ln(weight) - ln(total weight). The `+ 0` turns a product of -0 into
      // +0, so that a probability of exactly 1 never gets the logarithm -0.
      to[i] = static_cast<float>(exponent * std::numbers::ln2 + 0 -
                                 natural_log(total_of(sums.high[i], sums.low[i])));
    }
    for (std::int64_t i = 0; i < sums.lanes; ++i) {
      const bool is_finite = sums.best[i] - sums.best[i] == 0;
      to[i] = is_finite ? to[i] : std::numeric_limits<float>::quiet_NaN();
    }
  }
};

template <typename Real>
LaneKernels<Real> select_lane_kernels() {
  using Own = SoftmaxLanes<Real>;
  return {Own::rank, Own::weigh, Own::probabilities};
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

template <typename Real>
LaneKernels<Real> lane_kernels(Target target) {
  return ARGPEAK_DISPATCH(target, select_lane_kernels<Real>)();
}

template LaneKernels<float> lane_kernels(Target);
template LaneKernels<double> lane_kernels(Target);

}  // namespace argpeak::cpu
#endif
