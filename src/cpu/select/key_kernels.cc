#include <algorithm>
#include <array>
#include <bit>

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
std::int64_t find_summits(const K* keys, std::int32_t begin, std::int32_t end, K floor,
                          const Stencil& stencil, std::int32_t* places) {
  const Tag<K> d;
  std::int64_t count = 0;
  for (std::int32_t first = begin; first < end; first += 64) {
    const K* batch = keys + first;
    Vector<K> highest = splat<K>(floor);
    for (std::int64_t i = 0; i < 64; i += kLanes<K>)
      highest = hn::Max(highest, hn::LoadU(d, batch + i));
    if (hn::AllFalse(d, hn::Gt(highest, splat<K>(floor)))) continue;

    std::uint64_t summits = 0;
    for (std::int64_t i = 0; i < 64; i += kLanes<K>) {
      const Vector<K> key = hn::LoadU(d, batch + i);
      Vector<K> earlier = splat<K>(floor);
      Vector<K> later = earlier;
      for (std::size_t n = 0; n < stencil.count; ++n) {
        earlier = hn::Max(earlier, hn::LoadU(d, batch + i + stencil.earlier[n]));
        later = hn::Max(later, hn::LoadU(d, batch + i - stencil.earlier[n]));
      }
      summits |= bits_of<K>(hn::AndNot(hn::Gt(later, key), hn::Gt(key, earlier))) << i;
    }
    summits &= UINT64_MAX >> (64 - std::min(end - first, 64));
    for (; summits != 0; summits &= summits - 1)
      places[count++] = first + std::countr_zero(summits);
  }
  return count;
}

template <typename K>
HWY_INLINE bool has_higher(const K* keys, const Surroundings& around, std::uint32_t place) {
  const Tag<K> d;
  const std::uint32_t within = place % around.slice_pitch;
  const auto y = static_cast<std::int32_t>(within / around.row_pitch);
  const auto x = static_cast<std::int32_t>(within % around.row_pitch);
  const std::int64_t top = -std::min(y, around.rows.reach);
  const std::int64_t bottom = std::min(around.rows.length - y, around.rows.reach + 1);
  const std::int64_t right = std::min(around.columns.length - x, around.columns.reach + 1);
  const K* centre = keys + place;
  const Vector<K> key = splat<K>(*centre);
  Vector<K> highest = key;
  for (std::int64_t left = -std::min(x, around.columns.reach); left < right; left += kLanes<K>) {
    Vector<K> columns = highest;
    for (std::int64_t row = top; row < bottom; ++row)
      columns = hn::Max(columns, hn::LoadU(d, centre + row * around.row_pitch + left));
    highest = hn::IfThenElse(hn::FirstN(d, right - left), columns, highest);
  }
  return !hn::AllFalse(d, hn::Gt(highest, key));
}

template <typename K>
std::int64_t drop_lower(const K* keys, const Surroundings& given, std::span<std::int32_t> places) {
  const Surroundings around = given;
  std::int64_t kept = 0;
  for (std::int64_t first = 0; first < std::ssize(places); first += 64) {
    std::uint64_t survivors = 0;
    for (std::int64_t i = 0; i < std::min<std::int64_t>(std::ssize(places) - first, 64); ++i)
      survivors |= std::uint64_t{!has_higher(keys, around, places[first + i])} << i;
    for (; survivors != 0; survivors &= survivors - 1)
      places[kept++] = places[first + std::countr_zero(survivors)];
  }
  return kept;
}

template <typename K>
KeyKernels<K> select_key_kernels() {
  return {insert<K>, find_summits<K>, drop_lower<K>};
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
