// Vector kernels that count, search, rank and mark keys. cut_kernels.h gives the contract of each.
//
// A "key" is an integer that is larger for a better element (core/key.h). A "set" is the elements
// that are ranked against each other, and its "members" are those elements. A member is "hidden" if
// the `where` mask excludes it. Of two members with equal keys, the one that comes earlier in "tie
// order" wins. Tie order runs from the first member to the last if `first_wins`, and backwards
// otherwise.
#include "cpu/rank/cut_kernels.h"

#include <cassert>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/rank/cut_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/keys/key-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename K>
std::int64_t count_above(const K* keys, std::int64_t count, K bound) {
  assert(count <= INT32_MAX);  // The counter is a K, which may have only 32 bits.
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

/// Sets truths[i] to whether keys[i] is above `cut`, and returns how many keys equal `cut`. It is a
/// plain loop because the compiler vectorises it well, including the step from wide keys to bytes.
template <typename K>
std::int64_t mark_above(const K* HWY_RESTRICT keys, std::int64_t count, K cut,
                        std::byte* HWY_RESTRICT truths) {
  assert(count <= INT32_MAX);  // `equals` is a K, which may have only 32 bits.
  for (std::int64_t i = 0; i < count; i += kCacheLine) prefetch(truths, i + kPrefetchBytes);
  K equals = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    truths[i] = static_cast<std::byte>(keys[i] > cut);
    equals += static_cast<K>(keys[i] == cut);
  }
  return equals;
}

/// Writes, for each key, minus the number of members of its set that beat it. Each vector lane
/// takes one member, and compares it with the other size - 1 members of its set in turn.
template <typename K, bool kHasMask>
void rank_members(const ShortSets<K>& given, bool first_wins, K least, K* ranks) {
  const Tag<K> d;
  const auto [keys, places, allowed, count, step, size] = given;
  // The distance in `keys` from one member to the next in tie order.
  const std::int64_t onwards = first_wins ? step : -step;
  for (std::int64_t i = 0; i < count; i += kLanes<K>) {
    const Vector<K> key = hn::LoadU(d, keys + i);
    const Vector<K> place = hn::LoadU(d, places + i);
    const Vector<K> before = first_wins ? place : hn::Sub(splat<K>(size - 1), place);
    // `before` is the number of members that precede this one in tie order. The rank starts as if
    // all of them beat this member. The loop then adds 1 for each earlier member that in fact
    // loses, and subtracts 1 for each later member that wins. Each turn looks `apart` members
    // ahead, wrapping round to an earlier member at the end of the set. A true comparison is -1 in
    // its lane, so Add() subtracts 1 and Sub() adds 1.
    Vector<K> rank = hn::Neg(before);
    for (std::int64_t apart = 1; apart < size; ++apart) {
      const std::int64_t later = i + apart * onwards;
      const std::int64_t earlier = i + (apart - size) * onwards;
      const Vector<K> has_later = hn::VecFromMask(d, hn::Lt(before, splat<K>(size - apart)));
      const Vector<K> later_wins = hn::VecFromMask(d, hn::Gt(hn::LoadU(d, keys + later), key));
      Vector<K> earlier_loses = hn::VecFromMask(d, hn::Gt(key, hn::LoadU(d, keys + earlier)));
      // A hidden member must not beat anyone. It has the worst key, so it could win only by a tie,
      // and only earlier members win ties. So it is enough to count hidden earlier members as
      // losers.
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
  assert(sets.size >= 1 && sets.step >= 1);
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
