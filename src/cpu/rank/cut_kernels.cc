#include "cpu/rank/cut_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/rank/cut_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/keys/key-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename K>
std::int64_t count_above(const K* keys, std::int64_t count, K bound) {
  K above = 0;
  for (std::int64_t i = 0; i < count; ++i) above += static_cast<K>(keys[i] > bound);
  return above;
}

template <typename K>
K best_below(const K* keys, std::int64_t count, K bound) {
  const Tag<K> d;
  Vector<K> best = lowest_keys<K>();
  for (std::int64_t i = 0; i < count; i += kLanes<K>) {
    const Vector<K> key = hn::LoadU(d, keys + i);
    const auto is_inside = hn::Gt(splat<K>(count - i), hn::Iota(d, 0));
    const auto counts = hn::And(is_inside, hn::Gt(splat<K>(bound), key));
    best = larger_lanes(best, hn::IfThenElse(counts, key, lowest_keys<K>()));
  }
  return hn::GetLane(hn::MaxOfLanes(d, best));
}

/// The compiler narrows these vectors well.
template <typename K>
std::int64_t mark_above(const K* HWY_RESTRICT keys, std::int64_t count, K cut,
                        std::byte* HWY_RESTRICT truths) {
  for (std::int64_t i = 0; i < count; i += kCacheLine) prefetch(truths, i + kPrefetchBytes);
  K equals = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    truths[i] = static_cast<std::byte>(keys[i] > cut);
    equals += static_cast<K>(keys[i] == cut);
  }
  return equals;
}

template <typename K, bool kHasMask>
void rank_members(const ShortSets<K>& given, bool first_wins, K least, K* ranks) {
  const Tag<K> d;
  const auto [keys, places, allowed, count, step, size] = given;
  // Members are taken in the tie rule's order.
  const std::int64_t onwards = first_wins ? step : -step;
  for (std::int64_t i = 0; i < count; i += kLanes<K>) {
    const Vector<K> key = hn::LoadU(d, keys + i);
    const Vector<K> place = hn::LoadU(d, places + i);
    const Vector<K> before = first_wins ? place : hn::Sub(splat<K>(size - 1), place);
    // All members before this one are first taken to beat it, and those that do not are given back.
    // A true lane of a mask is -1.
    Vector<K> rank = hn::Neg(before);
    for (std::int64_t apart = 1; apart < size; ++apart) {
      const std::int64_t later = i + apart * onwards;
      const std::int64_t earlier = i + (apart - size) * onwards;
      const Vector<K> has_later = hn::VecFromMask(d, hn::Lt(before, splat<K>(size - apart)));
      const Vector<K> later_wins = hn::VecFromMask(d, hn::Gt(hn::LoadU(d, keys + later), key));
      Vector<K> earlier_loses = hn::VecFromMask(d, hn::Gt(key, hn::LoadU(d, keys + earlier)));
      // A hidden member has the worst key, so it could only win a tie, which takes an earlier one.
      if constexpr (kHasMask)
        earlier_loses = hn::Or(earlier_loses, hn::Not(hn::LoadU(d, allowed + earlier)));
      rank = hn::Add(rank, hn::And(has_later, later_wins));
      rank = hn::Sub(rank, hn::AndNot(has_later, earlier_loses));
    }
    auto is_out = hn::Gt(splat<K>(least), key);
    if constexpr (kHasMask) is_out = hn::Or(is_out, hn::Eq(hn::LoadU(d, allowed + i), hn::Zero(d)));
    hn::StoreU(hn::IfThenElse(is_out, lowest_keys<K>(), rank), d, ranks + i);
  }
}

template <typename K>
void rank(const ShortSets<K>& sets, bool first_wins, K least, K* ranks) {
  (sets.allowed != nullptr ? rank_members<K, true> : rank_members<K, false>)(sets, first_wins,
                                                                             least, ranks);
}

template <typename K>
CutKernels<K> select_cut_kernels() {
  return {count_above<K>, best_below<K>, mark_above<K>, rank<K>};
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

template <typename K>
CutKernels<K> cut_kernels(Target target) {
  return ARGPEAK_DISPATCH(target, select_cut_kernels<K>)();
}

template CutKernels<std::int32_t> cut_kernels(Target);
template CutKernels<std::int64_t> cut_kernels(Target);

}  // namespace argpeak::cpu
#endif
