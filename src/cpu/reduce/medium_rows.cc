// The kernel for rows that are a few SIMD vectors long.
//
// Elements are compared by their "keys", of which the largest wins (core/key.h). Each row is first
// reduced ("folded") to one vector of best keys, and one vector of "marks" that say where in the
// row each of those keys was found. Reducing a single vector to one winner is slow, so a batch of
// rows is finished together by a tree of shuffles (keys/tree-inl.h). In the Block (scan.h), `lanes`
// is the number of rows and `steps` is their length.
#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.h"
#include "cpu/reduce/scan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce/medium_rows.cc"
#include <hwy/foreach_target.h>

#include "cpu/keys/tree-inl.h"
#include "cpu/reduce/scan-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename Key, bool kIndices, std::size_t kSides>
class MediumRows {
 public:
  static void run(const Block& block, const KeyRule& rule, const Winners& into) {
    HWY_DASSERT(block.steps >= kLanes<T> && block.steps <= kMediumRowVectors * kLanes<T>);
    const Block rows = block;
    const Winners winners = into;
    std::array<Batch<Key>, kSides> batches;
    for (std::int64_t first = 0; first < rows.lanes; first += kLanes<T>) {
      const std::int64_t count = std::min(kLanes<T>, rows.lanes - first);
      prefetch_results<T, kIndices>(rows.destinations, first);
      fold_batch(Key(rule), rows, first, count, batches);
      for (std::size_t side = 0; side < kSides; ++side) {
        std::byte* best = winners.keys[side] + first * kWidth<T>;
        batches[side].write_best_keys(count, best);
        if constexpr (kIndices) {
          std::byte* positions = winners.positions[side] + first * kPositionWidth;
          const V marks = batches[side].best_marks(count, best);
          store_vector<T>(hn::Abs(marks), positions);
          if constexpr (kMarksAreVectors)
            locate(Key(rule), side, rows, rows.data + first * rows.lane_stride, count, best,
                   positions);
        }
      }
    }
  }

 private:
  using T = typename Key::T;
  using V = Vector<T>;

  static constexpr std::int64_t kBytes = kVectorBytes<T>;
  /// A mark is as wide as an element, and 8 bits are too few for a position in the row. So for
  /// 8-bit elements the mark only says which of the row's vectors held the key, and locate() reads
  /// that vector again to find the exact position.
  static constexpr bool kMarksAreVectors = sizeof(T) == 1;
  static constexpr std::int64_t kPositionWidth = medium_row_position_width(sizeof(T));
  /// How many rows are folded side by side, so that they share the loop's overhead.
  static constexpr std::int64_t kTogether = std::min<std::int64_t>(
      kLanes<T>, HWY_TARGET == HWY_AVX3 || (!kIndices && kSides == 1) ? 4 : 2);

  /// Folds `count` rows, from row `first` on, into `batches`. When a Batch finds equal keys, it
  /// picks the one with the larger mark. So if the first of equal elements is to win, the marks are
  /// the negated positions.
  static HWY_INLINE void fold_batch(const Key& key, const Block& rows, std::int64_t first,
                                    std::int64_t count, std::array<Batch<Key>, kSides>& batches) {
    const std::byte* data = rows.data + first * rows.lane_stride;
    const Loader<Key> loader(rows.mask);
    const std::int64_t last_vector = (rows.steps - kLanes<T>)*kWidth<T>;
    const std::int64_t middle_vectors = (rows.steps - 1) / kLanes<T> - 1;
    // An element replaces the winner only if it is strictly better. So for ties="last" the row is
    // walked backwards.
    const std::int64_t first_offset = rows.prefers_last ? last_vector : 0;
    const std::int64_t offset_step = rows.prefers_last ? -kBytes : kBytes;
    const V mark_step = splat<T>(kMarksAreVectors ? 1 : kLanes<T>);
    const auto mark_at = [&](std::int64_t offset) HWY_ATTR {
      const V steps = hn::Iota(Tag<T>(), static_cast<T>(offset / kWidth<T>));
      return rows.prefers_last ? steps : hn::Neg(steps);
    };
    const V first_mark = kMarksAreVectors ? splat<T>(0) : mark_at(first_offset);
    const V last_mark =
        kMarksAreVectors ? splat<T>(-middle_vectors - 1) : mark_at(last_vector - first_offset);

#pragma GCC unroll 1
    for (std::int64_t row = 0; row < count; row += kTogether) {
      std::array<const std::byte*, kTogether> starts;
      std::array<std::int64_t, kTogether> truths;
      const auto load = [&](std::int64_t i, std::int64_t offset) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
        prefetch(starts[i], offset + kPrefetchBytes);
        loader.prefetch_truths(truths[i] + elements_in<T>(offset) + kPrefetchBytes);
        return loader.load(starts[i] + offset, truths[i] + elements_in<T>(offset));
      };
      std::array<LaneWinners<Key, kIndices, kSides>, kTogether> states;
      const auto offer = [&](std::int64_t offset, V mark) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
#pragma GCC unroll 4
        for (std::int64_t i = 0; i < kTogether; ++i)
          states[i].template offer<false>(key, load(i, offset), mark);
      };
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < kTogether; ++i) {
        starts[i] = data + std::min(row + i, count - 1) * rows.lane_stride;
        truths[i] = (first + std::min(row + i, count - 1)) * rows.mask.lane_stride;
        states[i].start(key, load(i, first_offset), first_mark);
      }
      V mark = first_mark;
      for (std::int64_t n = 1; n <= middle_vectors; ++n) {
        mark = hn::Sub(mark, mark_step);
        offer(first_offset + n * offset_step, mark);
      }
      offer(last_vector - first_offset, last_mark);
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < kTogether; ++i) {
        for (std::size_t side = 0; side < kSides; ++side) {
          batches[side].keys[row + i] = states[i].key(side);
          if (kIndices) batches[side].marks[row + i] = states[i].position(side);
        }
      }
    }
  }

  /// On entry, `positions` has one byte for each row: the number of the vector that holds the
  /// winner. This replaces each byte with the winner's 8-byte position in its row. The rows are
  /// taken from last to first, so that no byte is overwritten before it has been read.
  static HWY_INLINE void locate(const Key& key, std::size_t side, const Block& rows,
                                const std::byte* data, std::int64_t count, const std::byte* best,
                                std::byte* positions) {
    const std::int64_t last_vector = rows.steps - kBytes;
    for (std::int64_t i = count; i-- > 0;) {
      const std::int64_t walked = std::min(core::load<T>(positions + i) * kBytes, last_vector);
      const std::int64_t offset = rows.prefers_last ? last_vector - walked : walked;
      const V encoded = key.encode(load_vector<T>(data + i * rows.lane_stride + offset));
      const V wanted = splat<T>(core::load<T>(best + i));
      const std::uint64_t matches =
          bits_of<T>(Key::equal(key.capped(key.for_side(side, encoded)), wanted));
      // `matches` is 0 if another thread has changed the input since the first pass. Counting zeros
      // is undefined for 0, so one bit is or-ed in, which also keeps the position inside the row.
      const int lane = rows.prefers_last
                           ? 63 - __builtin_clzll(matches | 1)
                           : __builtin_ctzll(matches | std::uint64_t{1} << (kBytes - 1));
      core::store(positions + i * kPositionWidth, offset + lane);
    }
  }
};

ScanKernel select_medium_rows(const ScanChoice& choice) {
  return select_vector_scan<MediumRows, true>(choice);
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

ScanKernel medium_rows_kernel(Target target, const ScanChoice& choice) {
  return ARGPEAK_DISPATCH(target, select_medium_rows)(choice);
}

}  // namespace argpeak::cpu
#endif
