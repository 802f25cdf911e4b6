// The kernels of argmax_resized, which interpolate ("mix") and compare strips. A "strip" holds
// kStripWidth adjacent outputs for each class, one class after another. A value is "ordinary" if it
// is finite and too small to overflow when it is mixed again. strip_kernels.h gives the contract of
// each kernel.

#include "cpu/resize/strip_kernels.h"

#include <algorithm>
#include <cassert>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/resize/strip_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/keys/key-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename Real>
struct ResizedStrips {
  using V = Vector<Real>;
  using Position = typename LaneSums<Real>::Position;
  using Limits = std::numeric_limits<Real>;

  static HWY_INLINE V all(Real value) { return hn::Set(Tag<Real>(), value); }
  static HWY_INLINE V load(const Real* address) { return hn::LoadU(Tag<Real>(), address); }

  static HWY_INLINE V mixed(V first, V second, V weight) {
    return hn::Add(hn::Mul(first, hn::Sub(all(1), weight)), hn::Mul(second, weight));
  }

  /// Computes one vector of a strip's outputs for each input row in `rows`, and returns whether all
  /// are ordinary. Each output mixes two neighbouring elements of its row. pick(row) loads the left
  /// element for every lane, so pick(row + 1), which starts one element later, loads the right one.
  template <typename Pick>
  static HWY_INLINE bool stretch_vector(const LogitTile<Real> rows, V weight, Real* strip,
                                        const Pick& pick) {
    const auto is_plain = hn::Eq(weight, all(0));
    auto are_ordinary = hn::Eq(weight, weight);
    const Real* row = rows.logits;
#pragma GCC unroll 2
    for (std::int64_t c = 0; c < rows.positions; ++c, row += rows.pitch) {
      const V first = pick(row);
      const V value = hn::IfThenElse(is_plain, first, mixed(first, pick(row + 1), weight));
      are_ordinary = hn::And(are_ordinary, hn::Lt(hn::Abs(value), all(Limits::max() / 2)));
      hn::Store(value, Tag<Real>(), strip + c * kStripWidth);
    }
    return hn::AllTrue(Tag<Real>(), are_ordinary);
  }

  static bool stretch(const LogitTile<Real>& rows, const StripColumns<Real>& columns, Real* strip) {
    const Tag<Real> d;
    bool are_ordinary = true;
    for (std::int64_t lane = 0; lane < kStripWidth; lane += kLanes<Real>) {
      const auto places = hn::LoadU(Tag<Position>(), &columns.first[lane]);
      const V weight = load(&columns.weight[lane]);
      if (columns.is_enlarged) {
        const Position start = columns.first[lane];
        const auto order = hn::IndicesFromVec(d, hn::Sub(places, splat<Position>(start)));
        are_ordinary &= stretch_vector(rows, weight, strip + lane,
                                       [&](const Real* row) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
                                         return hn::TableLookupLanes(load(row + start), order);
                                       });
      } else {
        are_ordinary &= stretch_vector(rows, weight, strip + lane,
                                       [&](const Real* row) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
                                         return hn::GatherIndex(d, row, places);
                                       });
      }
    }
    return are_ordinary;
  }

  static void mix(const StripMixture<Real>& mixture, Real* strip) {
    const auto [first, second, weight, classes] = mixture;
#pragma GCC unroll 2
    for (std::int64_t i = 0; i < classes * kStripWidth; i += kLanes<Real>) {
      const V value = load(first + i);
      hn::Store(weight == 0 ? value : mixed(value, load(second + i), all(weight)), Tag<Real>(),
                strip + i);
    }
  }

  static void rank_mixture(const LaneSums<Real>& sums, const StripMixture<Real>& mixture,
                           std::int64_t first_class) {
    assert(first_class >= 0 && mixture.classes >= 1);
    // Each comparison depends on the one for the class before. Working on several vectors side by
    // side hides that wait, and with up to this many their running results can stay in registers.
    constexpr std::int64_t kMostAtOnce = 4;
    constexpr std::int64_t kAtOnce =
        std::min<std::int64_t>(kMostAtOnce, kStripWidth / kLanes<Real>);
    const Tag<Position> positions;
    const V weight = all(mixture.weight);
    for (std::int64_t lane = 0; lane < kStripWidth; lane += kAtOnce * kLanes<Real>) {
      std::array<V, kAtOnce> best;
      std::array<Vector<Position>, kAtOnce> winner;
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < kAtOnce; ++i) {
        const std::int64_t own = lane + i * kLanes<Real>;
        best[i] = first_class == 0 ? all(-Limits::infinity()) : load(sums.best + own);
        winner[i] = first_class == 0 ? hn::Zero(positions) : hn::Load(positions, sums.winner + own);
      }
      auto position = splat<Position>(first_class);
      for (std::int64_t at = lane; at < mixture.classes * kStripWidth; at += kStripWidth) {
#pragma GCC unroll 4
        for (std::int64_t i = 0; i < kAtOnce; ++i) {
          const std::int64_t own = at + i * kLanes<Real>;
          const V value = mixed(load(mixture.first + own), load(mixture.second + own), weight);
          winner[i] = hn::IfThenElse(hn::RebindMask(positions, hn::Gt(value, best[i])), position,
                                     winner[i]);
          best[i] = hn::Max(best[i], value);
        }
        position = hn::Add(position, splat<Position>(1));
      }
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < kAtOnce; ++i) {
        hn::Store(best[i], Tag<Real>(), sums.best + lane + i * kLanes<Real>);
        hn::Store(winner[i], positions, sums.winner + lane + i * kLanes<Real>);
      }
    }
  }

  static void rank_by_keys(const LaneSums<Real>& sums, const Real* strip, std::int64_t classes,
                           std::int64_t first_class, const KeyRule& rule) {
    assert(first_class >= 0 && classes >= 1);  // The first class may be read before the loop.
    const Tag<Position> d;
    const VectorKey<Position, KeyKind::floating> keys(rule);
    const auto key_of = [&](V value) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
      return larger_lanes(keys.capped(keys.encode(hn::BitCast(d, value))),
                          splat<Position>(rule.lowest - (rule.omits_nan ? 1 : 0)));
    };
    for (std::int64_t lane = 0; lane < kStripWidth; lane += kLanes<Real>) {
      V best = load(first_class == 0 ? strip + lane : sums.best + lane);
      auto winner = first_class == 0 ? hn::Zero(d) : hn::Load(d, sums.winner + lane);
      auto best_key = key_of(best);
      for (std::int64_t c = 0; c < classes; ++c) {
        const V value = load(strip + c * kStripWidth + lane);
        const auto key = key_of(value);
        const auto wins = hn::Gt(key, best_key);
        winner = hn::IfThenElse(wins, splat<Position>(first_class + c), winner);
        best = hn::IfThenElse(hn::RebindMask(Tag<Real>(), wins), value, best);
        best_key = larger_lanes(best_key, key);
      }
      hn::Store(best, Tag<Real>(), sums.best + lane);
      const auto is_omitted = hn::Gt(splat<Position>(rule.lowest), best_key);
      hn::Store(hn::IfThenElse(is_omitted, splat<Position>(-1), winner), d, sums.winner + lane);
    }
  }
};

template <typename Real>
StripKernels<Real> select_strip_kernels() {
  using Own = ResizedStrips<Real>;
  return {Own::stretch, Own::mix, Own::rank_mixture, Own::rank_by_keys};
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

template <typename Real>
StripKernels<Real> strip_kernels(Target target) {
  return ARGPEAK_DISPATCH(target, select_strip_kernels<Real>)();
}

template StripKernels<float> strip_kernels(Target);
template StripKernels<double> strip_kernels(Target);

}  // namespace argpeak::cpu
#endif
