#include <algorithm>
#include <array>

#include "cpu/select/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/select/key_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// Enters kCount positions in one pass over the standings, which must be full if there are several.
template <typename K, std::int64_t kCount>
HWY_INLINE void insert_together(const Standings<K> standings, const K* keys,
                                std::int64_t position) {
  const Tag<K> d;
  const auto [best, positions, lanes, places] = standings;
  const std::int64_t filled = std::min(position, places) * lanes;
  const bool is_full = position >= places;
  for (std::int64_t lane = 0; lane < lanes; lane += kLanes<K>) {
    std::array<Vector<K>, kCount> key;
    std::array<Vector<K>, kCount> moved_position;
    Vector<K> highest = hn::LoadU(d, keys + lane);
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < kCount; ++i) {
      key[i] = hn::LoadU(d, keys + i * lanes + lane);
      moved_position[i] = splat<K>(position + i);
      highest = hn::Max(highest, key[i]);
    }
    if (is_full && hn::AllFalse(d, hn::Gt(highest, hn::LoadU(d, best + filled - lanes + lane))))
      continue;
    // From the first place that a new key beats, each entry moves one place down.
    std::array<Vector<K>, kCount> moved_key = key;
    for (std::int64_t at = lane; at < filled; at += lanes) {
      Vector<K> held_key = hn::LoadU(d, best + at);
      Vector<K> held_position = hn::LoadU(d, positions + at);
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < kCount; ++i) {
        const Vector<K> old_key = held_key;
        const Vector<K> old_position = held_position;
        const auto beats = hn::Gt(key[i], old_key);
        held_key = hn::Max(moved_key[i], old_key);
        held_position = hn::IfThenElse(beats, moved_position[i], old_position);
        moved_key[i] = hn::Min(key[i], old_key);
        moved_position[i] = hn::IfThenElse(beats, old_position, moved_position[i]);
      }
      hn::StoreU(held_key, d, best + at);
      hn::StoreU(held_position, d, positions + at);
    }
    if (is_full) continue;
    hn::StoreU(moved_key[0], d, best + filled + lane);
    hn::StoreU(moved_position[0], d, positions + filled + lane);
  }
}

template <typename K>
void insert(const Standings<K>& standings, const K* keys, std::int64_t first, std::int64_t count) {
  constexpr std::int64_t kTogether = 4;
  for (std::int64_t done = 0; done < count;) {
    if (first + done >= standings.places && done + kTogether <= count) {
      insert_together<K, kTogether>(standings, keys + done * standings.lanes, first + done);
      done += kTogether;
    } else {
      insert_together<K, 1>(standings, keys + done * standings.lanes, first + done);
      ++done;
    }
  }
}

template <typename K>
KeyKernels<K> select_key_kernels() {
  return {insert<K>};
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

template <typename K>
KeyKernels<K> key_kernels(Target target) {
  return ARGPEAK_DISPATCH(target, select_key_kernels<K>)();
}

template KeyKernels<std::int32_t> key_kernels(Target);
template KeyKernels<std::int64_t> key_kernels(Target);

}  // namespace argpeak::cpu
#endif
