// The softmax kernels that run along one list of logits. They take the list a "group" of
// kGroupVectors vectors at a time. scan() records each group's maxima, and the other kernels use
// those to skip the groups whose logits are all too low to matter. row_kernels.h gives the contract
// of each kernel.

#include "cpu/softmax/row_kernels.h"

#include <bit>
#include <cassert>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/softmax/row_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/softmax/weights-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename Real>
struct Row {
  using V = Vector<Real>;
  static constexpr std::int64_t kGroup = kGroupVectors * kLanes<Real>;

  static HWY_INLINE V all(Real value) { return hn::Set(Tag<Real>(), value); }
  static HWY_INLINE V lowest() { return all(-std::numeric_limits<Real>::infinity()); }

  /// Calls visit(vector, position) for each vector of the group that starts at `first`. Lanes past
  /// the end of the logits are filled with -inf.
  template <typename Visit>
  static HWY_INLINE void for_group(const Logits<Real>& logits, std::int64_t first,
                                   const Visit& visit) {
    if (HWY_LIKELY(first + kGroup <= logits.count)) {
#pragma GCC unroll 8
      for (std::int64_t i = 0; i < kGroup; i += kLanes<Real>)
        visit(load_vector<Real>(logits.first + (first + i) * kWidth<Real>), first + i);
      return;
    }
    for (std::int64_t i = first; i < logits.count; i += kLanes<Real>) {
      const V loaded = load_vector_before<Real>(logits.first + i * kWidth<Real>, logits.end);
      const auto is_inside = hn::FirstN(Tag<Real>(), static_cast<std::size_t>(logits.count - i));
      visit(hn::IfThenElse(is_inside, loaded, lowest()), i);
    }
  }

  /// Whether the group that starts at `first` may hold a logit of at least `least`. Without
  /// recorded maxima, the answer is always true.
  static HWY_INLINE bool reaches(const Logits<Real>& logits, std::int64_t first, V least) {
    const Tag<Real> d;
    return logits.maxima == nullptr ||
           !hn::AllFalse(d, hn::Ge(hn::LoadU(d, logits.maxima + first / kGroupVectors), least));
  }

  static Real scan(const Logits<Real>& given, Real* maxima) {
    const Tag<Real> d;
    const Logits<Real> logits = given;
    V best = lowest();
    auto has_nan = hn::FirstN(d, 0);
    for (std::int64_t first = 0; first < logits.count; first += kGroup) {
      for (std::int64_t line = 0; line < kGroup * kWidth<Real>; line += kCacheLine)
        prefetch(logits.first, first * kWidth<Real> + line + kPrefetchBytes);
      V largest = lowest();
      auto are_numbers = hn::Eq(largest, largest);
      for_group(logits, first, [&](V x, std::int64_t) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
        largest = hn::Max(largest, x);
        are_numbers = hn::And(are_numbers, hn::Eq(x, x));
      });
      hn::StoreU(largest, d, maxima + first / kGroupVectors);
      best = hn::Max(best, largest);
      has_nan = hn::Or(has_nan, hn::Not(are_numbers));
    }
    if (!hn::AllFalse(d, has_nan)) return std::numeric_limits<Real>::quiet_NaN();
    return hn::GetLane(hn::MaxOfLanes(d, best));
  }

  static WeightSum weigh(const Logits<Real>& given, Real least, Real best, Real scale) {
    const Logits<Real> logits = given;
    WeightSum sum;
    Weigher<Real> weigher;
    for (std::int64_t first = 0; first < logits.count;) {
      const std::int64_t end = std::min(logits.count, first + kMostTerms * kLanes<Real>);
      for (; first < end; first += kGroup) {
        if (!reaches(logits, first, all(least))) continue;
        for_group(logits, first, [&](V x, std::int64_t) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
          weigher.add(Weigher<Real>::power_of_two(Weigher<Real>::exponent(x, all(best), all(scale)),
                                                  hn::Ge(x, all(least))));
        });
      }
      weigher.flush([&](std::int64_t, std::int64_t high, std::int64_t low) ARGPEAK_INLINE_LAMBDA {
        sum.high += high;
        sum.low += low;
      });
    }
    return sum;
  }

  static std::int64_t gather(const Logits<Real>& given, Real below, Real above, Real* to) {
    const Logits<Real> logits = given;
    std::int64_t count = 0;
    for (std::int64_t first = 0; first < logits.count; first += kGroup) {
      if (!reaches(logits, first, all(below))) continue;
      for_group(logits, first, [&](V x, std::int64_t) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
        count += append_lanes<Real>(x, hn::And(hn::Gt(x, all(below)), hn::Lt(x, all(above))),
                                    to + count);
      });
    }
    return count;
  }

  static std::int64_t rank_of(const Logits<Real>& given, Real value, std::int64_t position) {
    assert(position >= 0 && position < given.count);
    // for_group() pads with -inf, so that value would tie with logits that do not exist.
    assert(value > -std::numeric_limits<Real>::infinity());
    const Logits<Real> logits = given;
    std::int64_t rank = 0;
    for (std::int64_t first = 0; first < logits.count; first += kGroup) {
      if (!reaches(logits, first, all(value))) continue;
      for_group(logits, first, [&](V x, std::int64_t at) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
        const auto earlier = std::clamp<std::int64_t>(position - at, 0, kLanes<Real>);
        const std::uint64_t equals = bits_of<Real>(hn::Eq(x, all(value)));
        rank += std::popcount(bits_of<Real>(hn::Gt(x, all(value))) |
                              (equals & ((std::uint64_t{1} << earlier) - 1)));
      });
    }
    return rank;
  }

  /// Among the logits that equal `value`, gives the position of number `rank`, counting from 0. If
  /// there are too few, it gives the position of the last.
  static std::int64_t locate(const Logits<Real>& given, Real value, std::int64_t rank) {
    assert(rank >= 0);
    const Logits<Real> logits = given;
    // A "match" is a logit that equals `value`. `position` is the start of the last vector so far
    // that had a match, and `equals` has a bit for each lane that matched there. Each match takes 1
    // from `rank`, so `rank` becomes negative in the vector that holds the wanted match.
    std::int64_t position = 0;
    std::uint64_t equals = 1;
    for (std::int64_t first = 0; first < logits.count && rank >= 0; first += kGroup) {
      if (!reaches(logits, first, all(value))) continue;
      for_group(logits, first, [&](V x, std::int64_t at) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
        const std::uint64_t bits = bits_of<Real>(hn::Eq(x, all(value)));
        if (bits == 0 || rank < 0) return;
        position = at;
        equals = bits;
        rank -= std::popcount(bits);
      });
    }
    // `rank` is -1 if the wanted match is the last one in its vector, and 1 lower for each match
    // after it there. Clear the bits of those later matches, so that the highest bit left in
    // `equals` is the wanted lane.
    for (; rank < -1; ++rank) equals ^= std::uint64_t{1} << (63 - std::countl_zero(equals));
    return position + 63 - std::countl_zero(equals);
  }
};

template <typename Real>
RowKernels<Real> select_row_kernels() {
  return {Row<Real>::scan, Row<Real>::weigh, Row<Real>::gather, Row<Real>::rank_of,
          Row<Real>::locate};
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

template <typename Real>
RowKernels<Real> row_kernels(Target target) {
  return ARGPEAK_DISPATCH(target, select_row_kernels<Real>)();
}

template RowKernels<float> row_kernels(Target);
template RowKernels<double> row_kernels(Target);

}  // namespace argpeak::cpu
#endif
