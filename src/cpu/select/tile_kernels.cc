#include <algorithm>
#include <bit>

#include "cpu/select/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/select/tile_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename K>
void insert(const Standings<K>& given, const K* keys, std::int64_t first, std::int64_t count) {
  const Tag<K> d;
  const auto [best, positions, lanes, places] = given;
  for (std::int64_t position = first; position < first + count; ++position, keys += lanes) {
    const std::int64_t filled = std::min(position, places) * lanes;
    const bool is_full = position >= places;
    for (std::int64_t lane = 0; lane < lanes; lane += kLanes<K>) {
      const Vector<K> key = hn::LoadU(d, keys + lane);
      if (is_full && hn::AllFalse(d, hn::Gt(key, hn::LoadU(d, best + filled - lanes + lane))))
        continue;
      // From the first place that the new key beats, each entry moves one place down.
      Vector<K> moved_key = key;
      Vector<K> moved_position = splat<K>(position);
      for (std::int64_t at = lane; at < filled; at += lanes) {
        const Vector<K> old_key = hn::LoadU(d, best + at);
        const Vector<K> old_position = hn::LoadU(d, positions + at);
        const auto beats = hn::Gt(key, old_key);
        hn::StoreU(hn::Max(moved_key, old_key), d, best + at);
        hn::StoreU(hn::IfThenElse(beats, moved_position, old_position), d, positions + at);
        moved_key = hn::Min(key, old_key);
        moved_position = hn::IfThenElse(beats, old_position, splat<K>(position));
      }
      if (is_full) continue;
      hn::StoreU(moved_key, d, best + filled + lane);
      hn::StoreU(moved_position, d, positions + filled + lane);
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
TileKernels<K> select_tile_kernels() {
  return {insert<K>, find_summits<K>};
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

template <typename K>
TileKernels<K> tile_kernels(Target target) {
  return ARGPEAK_DISPATCH(target, select_tile_kernels<K>)();
}

template TileKernels<std::int32_t> tile_kernels(Target);
template TileKernels<std::int64_t> tile_kernels(Target);

}  // namespace argpeak::cpu
#endif
