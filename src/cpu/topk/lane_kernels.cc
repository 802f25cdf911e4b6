// Top-k by insertion sort, for many rows at once. Each slot ("lane") of a SIMD vector belongs to
// one row, and keeps a sorted list of that row's best keys with their positions in the row. A "key"
// is an integer that is largest for the best element, and a "place" is one entry of a list.
// lane_kernels.h gives the layout of the lists.
#include <algorithm>
#include <array>
#include <cassert>

#include "cpu/topk/lane_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/topk/lane_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename K, std::size_t kCount>
using Vectors = std::array<Vector<K>, kCount>;

/// Inserts kCount new keys, without a branch, into each of the lists that one vector covers,
/// starting at row `lane`. `filled` is the number of entries in use in all the lists together. A
/// new key takes the first place whose key it beats, and the entries from there on move one place
/// down. The last entry drops out, unless kAppends, in which case the list grows by one.
template <typename K, bool kAppends, std::size_t kCount>
HWY_INLINE void enter(const LaneTopK<K>& lists, std::int64_t lane, std::int64_t filled,
                      const Vectors<K, kCount>& key, Vectors<K, kCount> moved_position) {
  const Tag<K> d;
  const auto [best, positions, lanes, places] = lists;
  Vectors<K, kCount> moved_key = key;
  for (std::int64_t at = lane; at < filled; at += lanes) {
    Vector<K> held_key = hn::LoadU(d, best + at);
    Vector<K> held_position = hn::LoadU(d, positions + at);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kCount; ++i) {
      const Vector<K> old_key = held_key;
      const Vector<K> old_position = held_position;
      const auto beats = hn::Gt(key[i], old_key);
      held_key = larger_lanes(moved_key[i], old_key);
      held_position = hn::IfThenElse(beats, moved_position[i], old_position);
      moved_key[i] = smaller_lanes(key[i], old_key);
      moved_position[i] = hn::IfThenElse(beats, old_position, moved_position[i]);
    }
    hn::StoreU(held_key, d, best + at);
    hn::StoreU(held_position, d, positions + at);
  }
  if (!kAppends) return;
  hn::StoreU(moved_key[0], d, best + filled + lane);
  hn::StoreU(moved_position[0], d, positions + filled + lane);
}

template <typename K>
HWY_INLINE void insert_one(const LaneTopK<K> lists, const K* keys, std::int64_t position) {
  const Tag<K> d;
  const std::int64_t lanes = lists.lanes;
  const std::int64_t filled = std::min(position, lists.places) * lanes;
  for (std::int64_t lane = 0; lane < lanes; lane += kLanes<K>) {
    const Vector<K> key = hn::LoadU(d, keys + lane);
    if (position < lists.places) {
      enter<K, true, 1>(lists, lane, filled, {key}, {splat<K>(position)});
    } else if (!hn::AllFalse(d, hn::Gt(key, hn::LoadU(d, lists.keys + filled - lanes + lane)))) {
      enter<K, false, 1>(lists, lane, filled, {key}, {splat<K>(position)});
    }
  }
}

/// Inserts the next four keys of every row in one pass over the lists, which must be full. Far into
/// a row, often only the best of the four is good enough to enter a list. If that is so in every
/// lane, only that one key is inserted, which takes a quarter of the work.
template <typename K>
HWY_INLINE void insert_four(const LaneTopK<K> lists, const K* keys, std::int64_t position,
                            const Upcoming upcoming) {
  const Tag<K> d;
  const std::int64_t lanes = lists.lanes;
  const std::int64_t filled = lists.places * lanes;
  // The test for that case costs several instructions. With lists of kFewPlaces or fewer, inserting
  // all four keys is cheap anyway. And early in a row the test would mostly fail: in random data, a
  // key enters a list with a chance of about places / position. So the test starts only after
  // kEarlyPerPlace positions for each place, and kEarlyPositions more.
  constexpr std::int64_t kFewPlaces = 3;
  constexpr std::int64_t kEarlyPerPlace = 12;
  constexpr std::int64_t kEarlyPositions = 40;
  const bool may_be_alone =
      lists.places > kFewPlaces && position > kEarlyPerPlace * lists.places + kEarlyPositions;
  Vectors<K, 4> at;
  for (std::size_t i = 0; i < 4; ++i) at[i] = splat<K>(position + static_cast<std::int64_t>(i));
  for (std::int64_t lane = 0; lane < lanes; lane += kLanes<K>) {
    Vectors<K, 4> key;
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < 4; ++i) {
      key[i] = hn::LoadU(d, keys + i * lanes + lane);
      prefetch<2>(upcoming.first, i * upcoming.position_stride + lane * upcoming.lane_stride);
    }
    const Vector<K> threshold = hn::LoadU(d, lists.keys + filled - lanes + lane);
    const Vector<K> early = larger_lanes(key[0], key[1]);
    const Vector<K> late = larger_lanes(key[2], key[3]);
    const Vector<K> best = larger_lanes(early, late);
    if (hn::AllFalse(d, hn::Gt(best, threshold))) continue;
    if (may_be_alone) {
      const Vector<K> second =
          larger_lanes(smaller_lanes(early, late),
                       larger_lanes(smaller_lanes(key[0], key[1]), smaller_lanes(key[2], key[3])));
      if (hn::AllFalse(d, hn::Gt(second, threshold))) {
        const Vector<K> own = hn::IfThenElse(hn::Gt(late, early),
                                             hn::IfThenElse(hn::Gt(key[3], key[2]), at[3], at[2]),
                                             hn::IfThenElse(hn::Gt(key[1], key[0]), at[1], at[0]));
        enter<K, false, 1>(lists, lane, filled, {best}, {own});
        continue;
      }
    }
    enter<K, false, 4>(lists, lane, filled, key, at);
  }
}

template <typename K>
void insert(const LaneTopK<K>& lists, const K* keys, std::int64_t first, std::int64_t count,
            const Upcoming& upcoming) {
  assert(lists.lanes % kLanes<K> == 0);
  for (std::int64_t done = 0; done < count;) {
    if (first + done >= lists.places && done + 4 <= count) {
      insert_four(lists, keys + done * lists.lanes, first + done,
                  {beyond(upcoming.first, done * upcoming.position_stride),
                   upcoming.position_stride, upcoming.lane_stride});
      done += 4;
    } else {
      insert_one(lists, keys + done * lists.lanes, first + done);
      ++done;
    }
  }
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

template <typename K>
InsertKernel<K> insert_kernel(Target target) {
  return &ARGPEAK_DISPATCH(target, insert<K>);
}

template InsertKernel<std::int32_t> insert_kernel(Target);
template InsertKernel<std::int64_t> insert_kernel(Target);

}  // namespace argpeak::cpu
#endif
