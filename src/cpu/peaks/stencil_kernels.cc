// The SIMD kernels that compare keys with their neighbours in a search for peaks. stencil_kernels.h
// describes what each returns. A key is an integer made from an element so that the better element
// has the larger key (core/key.h). The keys form one flat array, a place is an index into it, and a
// stencil lists the offsets from a key to its neighbours. A lane is one element of a SIMD vector.
//
// The kernels take a batch of 64 keys at a time, and collect one result bit for each key in a
// 64-bit word. To settle ties, the stencil divides the neighbours into `earlier` and `later` ones.
// A key wins if it is above all its earlier neighbours, and is not below any later one.
#include "cpu/peaks/stencil_kernels.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/peaks/stencil_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename K>
HWY_INLINE Vector<K> highest_in_batch(const K* batch) {
  Vector<K> highest = hn::LoadU(Tag<K>(), batch);
#pragma GCC unroll 8
  for (std::int64_t i = kLanes<K>; i < kBatchKeys; i += kLanes<K>)
    highest = larger_lanes(highest, hn::LoadU(Tag<K>(), batch + i));
  return highest;
}

template <typename K>
HWY_INLINE bool any_above(const K* batch, const K* thresholds) {
  const Tag<K> d;
  auto above = hn::Gt(hn::LoadU(d, batch), hn::LoadU(d, thresholds));
#pragma GCC unroll 8
  for (std::int64_t i = kLanes<K>; i < kBatchKeys; i += kLanes<K>)
    above = hn::Or(above, hn::Gt(hn::LoadU(d, batch + i), hn::LoadU(d, thresholds + i)));
  return !hn::AllFalse(d, above);
}

/// Calls use(i, earlier, later) for each vector of a batch, where i is the vector's offset in the
/// batch. In each lane, `earlier` is the highest of that key's earlier neighbours, and `later` is
/// the highest of its later ones.
template <typename K, typename Use>
HWY_INLINE void for_each_vector(const K* batch, const Stencil& stencil, const Use& use) {
  constexpr std::int64_t kTogether = 4;
  for (std::int64_t first = 0; first < kBatchKeys; first += kTogether * kLanes<K>) {
    std::array<Vector<K>, kTogether> earlier;
    earlier.fill(splat<K>(std::numeric_limits<K>::min()));
    std::array<Vector<K>, kTogether> later = earlier;
    for (std::size_t n = 0; n < stencil.count; ++n) {
#pragma GCC unroll 4
      for (std::int64_t j = 0; j < kTogether; ++j) {
        const K* own = batch + first + j * kLanes<K>;
        earlier[j] = larger_lanes(earlier[j], hn::LoadU(Tag<K>(), own + stencil.earlier[n]));
        later[j] = larger_lanes(later[j], hn::LoadU(Tag<K>(), own + stencil.later[n]));
      }
    }
#pragma GCC unroll 4
    for (std::int64_t j = 0; j < kTogether; ++j) use(first + j * kLanes<K>, earlier[j], later[j]);
  }
}

/// Returns the 64 bits of a bitmap that start at bit number `place`, which may span two words. The
/// second word must be shifted left by 64 - place % 64. That is done as a shift by 1 and a shift by
/// the rest, because a single shift by 64 would be undefined.
HWY_INLINE std::uint64_t bits_from(const std::uint64_t* words, std::int64_t place) {
  return words[place >> 6] >> (place & 63) | words[(place >> 6) + 1] << 1 << (~place & 63);
}

template <typename K>
void compare_along(K* keys, std::int64_t shift, std::int64_t count, const Stencil& given,
                   std::uint64_t* unbeaten) {
  const Tag<K> d;
  const Stencil stencil = given;
  assert(shift > 0 && stencil.count > 0);
  for (std::int64_t first = 0; first < count; first += kBatchKeys) {
    const K* batch = keys + first + shift;
    std::uint64_t wins = 0;
    for_each_vector(
        batch, stencil,
        [&](std::int64_t i, Vector<K> earlier, Vector<K> later) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
          const Vector<K> key = hn::LoadU(d, batch + i);
          wins |= bits_of<K>(hn::AndNot(hn::Gt(later, key), hn::Gt(key, earlier))) << i;
          hn::StoreU(larger_lanes(larger_lanes(earlier, later), key), d, keys + first + i);
        });
    unbeaten[first / kBatchKeys] = wins & bits_from(unbeaten, first + shift);
  }
}

template <typename K>
std::int64_t find_candidates(const K* keys, std::int32_t begin, std::int32_t end,
                             Thresholds<K> thresholds, const Stencil& stencil,
                             std::int32_t* places) {
  assert(begin >= 0 && thresholds.period > 0);
  const Tag<K> d;
  std::int64_t count = 0;
  // Channels are interleaved, and each has its own threshold. `phase` is the channel of the batch's
  // first key, first % period. It advances by `turn` for each batch, which avoids a division.
  const std::int32_t turn = std::int32_t{kBatchKeys} % thresholds.period;
  std::int32_t phase = begin % thresholds.period;
  for (std::int32_t first = begin; first < end; first += kBatchKeys) {
    const K* batch = keys + first;
    const K* threshold = thresholds.keys + phase;
    phase += phase + turn < thresholds.period ? turn : turn - thresholds.period;
    if (!any_above(batch, threshold)) continue;
    std::uint64_t candidates = 0;
    for_each_vector(
        batch, stencil,
        [&](std::int64_t i, Vector<K> earlier, Vector<K> later) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
          const Vector<K> key = hn::LoadU(d, batch + i);
          const Vector<K> to_beat = larger_lanes(earlier, hn::LoadU(d, threshold + i));
          candidates |= bits_of<K>(hn::AndNot(hn::Gt(later, key), hn::Gt(key, to_beat))) << i;
        });
    if (stencil.unbeaten != nullptr) candidates &= bits_from(stencil.unbeaten, first);
    candidates &= UINT64_MAX >> (64 - std::min(end - first, 64));
    // Append the place of each set bit. Four places are written in each round, even if fewer bits
    // are left, because a branch for each bit would often be mispredicted. The surplus entries are
    // garbage, but lie beyond `count`, so the next batch overwrites them or the caller ignores
    // them.
    std::int32_t* next = places + count;
    count += std::popcount(candidates);
    do {
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i, candidates &= candidates - 1)
        *next++ = first + std::countr_zero(candidates);
    } while (candidates != 0);
  }
  return count;
}

template <typename K>
void spread(const K* from, std::int64_t step, std::int64_t count, K* to) {
  assert(step > 0);
  const Tag<K> d;
  for (std::int64_t i = 0; i < count; i += kLanes<K>) {
    const K* own = from + i;
    const Vector<K> first = larger_lanes(hn::LoadU(d, own), hn::LoadU(d, own + step));
    const Vector<K> second =
        larger_lanes(hn::LoadU(d, own + 2 * step), hn::LoadU(d, own + 3 * step));
    hn::StoreU(larger_lanes(first, second), d, to + i);
  }
}

template <typename K>
void mark(const K* keys, std::int64_t count, const Stencil& stencil, const Marks<K>& given) {
  const Tag<K> d;
  const Marks<K> marks = given;
  const Vector<K> least = splat<K>(marks.least);
  for (std::int64_t first = 0; first < count; first += kBatchKeys) {
    const K* batch = keys + first;
    std::uint64_t strict = 0;
    std::uint64_t flat = 0;
    const auto compare = [&](std::int64_t i, Vector<K> earlier,
                             Vector<K> later) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
      const Vector<K> key = hn::LoadU(d, batch + i);
      const Vector<K> neighbour = larger_lanes(earlier, later);
      const auto is_out =
          hn::Or(hn::Gt(least, key), hn::Gt(splat<K>(marks.least_neighbour), neighbour));
      strict |= bits_of<K>(hn::AndNot(is_out, hn::Gt(key, neighbour))) << i;
      flat |= bits_of<K>(hn::AndNot(is_out, hn::Eq(key, neighbour))) << i;
    };
    if (!hn::AllTrue(d, hn::Gt(least, highest_in_batch(batch))))
      for_each_vector(batch, stencil, compare);
    const std::uint64_t inside = UINT64_MAX >> (64 - std::min(count - first, kBatchKeys));
    marks.strict[first / kBatchKeys] = strict & inside;
    marks.flat[first / kBatchKeys] = flat & inside;
  }
}

template <typename K>
StencilKernels<K> select_stencil_kernels() {
  return {find_candidates<K>, compare_along<K>, spread<K>, mark<K>};
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

template <typename K>
StencilKernels<K> stencil_kernels(Target target) {
  return ARGPEAK_DISPATCH(target, select_stencil_kernels<K>)();
}

template StencilKernels<std::int32_t> stencil_kernels(Target);
template StencilKernels<std::int64_t> stencil_kernels(Target);

}  // namespace argpeak::cpu
#endif
