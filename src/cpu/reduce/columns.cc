// The kernel for a reduction along a strided axis, such as down the columns of a matrix.
//
// Each slot of a SIMD vector (a "lane") follows one column, and each row is a "step". A call covers
// a "tile" of adjacent columns, whose best elements so far ("winners") stay in the first-level
// cache. The kernel takes a few rows at a time, called a "band", and sweeps across the tile. For
// each vector of columns it loads the winners, compares the band's rows with them ("folds" the rows
// in), and stores the winners again. "Truths" are the bytes of the `where` mask. scan.h describes
// the arguments.
#include <algorithm>
#include <cassert>

#include "core/arithmetic.h"
#include "cpu/reduce/scan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce/columns.cc"
#include <hwy/foreach_target.h>

#include "cpu/reduce/scan-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename Key, bool kIndices, std::size_t kSides>
class Columns {
 public:
  static void run(const Block& block, const KeyRule& rule, const Winners& into) {
    assert(block.lanes >= 1 && block.steps >= 1);
    assert(!kIndices || can_count_steps<T>(block.steps));
    const Key key(rule);
    const Winners winners = into;
    const Destinations destinations = block.destinations;
    const std::int64_t lanes = block.lanes;
    // An element replaces the winner only if it is strictly better. So for ties="last" the rows are
    // walked backwards.
    const std::int64_t direction = block.prefers_last ? -1 : 1;
    const std::byte* start =
        block.data + (block.prefers_last ? block.steps - 1 : 0) * block.step_stride;
    Band band{.stride = block.step_stride * direction};
    const Loader<Key> loader(block.mask);
    if constexpr (kIsMasked<Key>) {
      band.mask = block.mask;
      band.mask.step_stride *= direction;
      band.first_truth = (block.prefers_last ? block.steps - 1 : 0) * block.mask.step_stride;
    }

    band.is_one_run = !block.prefers_last && block.step_stride == lanes * kWidth<T> &&
                      block.step_stride <= kLongestRowInRun;

    if (lanes < kLanes<T>) {
      band.move_to(start, 0, block.steps);
      fold_narrow(key, loader, band, lanes, block.end, winners);
      return;
    }
    const std::int64_t band_rows = core::even_piece(block.steps, kBandRows);
    const std::int64_t tile_bytes = lanes * kWidth<T>;
    const std::int64_t next_band = band_rows * band.stride;
    const bool has_tile_beside = block.step_stride >= 2 * tile_bytes;
    // The kernel prefetches kLeadBytes further along each row. Where that would pass the tile's
    // right edge, `wrap` is added to reach what is read next: the start of the next band or, after
    // the last band, the top of the neighbouring tile.
    const std::int64_t lead = kLeadBytes % tile_bytes;
    const std::int64_t ahead = kLeadBytes / tile_bytes * next_band + lead;
    for (std::int64_t done = 0; done < block.steps; done += band_rows) {
      band.move_to(start, done, std::min(band_rows, block.steps - done));
      const bool wraps_to_next_tile = has_tile_beside && done + band_rows >= block.steps;
      const std::int64_t wrap = wraps_to_next_tile ? -done * band.stride : next_band - tile_bytes;
      std::int64_t lane = 0;
      for (; lane + kUnroll * kLanes<T> <= lanes; lane += kUnroll * kLanes<T>) {
        band.ahead = ahead + (lane * kWidth<T> + lead < tile_bytes ? 0 : wrap);
        fold<kUnroll>(key, loader, band, lane, winners);
        for (std::int64_t i = 0; i < kUnroll && done == 0; ++i)
          prefetch_results<T, kIndices>(destinations, lane + i * kLanes<T>);
      }
      band.ahead = ahead + wrap;
      // The last vector is moved back to end with the tile. It repeats some columns, which is
      // harmless because comparing an element twice changes no winner.
      for (; lane < lanes; lane += kLanes<T>) {
        fold<1>(key, loader, band, std::min(lane, lanes - kLanes<T>), winners);
      }
    }
  }

 private:
  using T = typename Key::T;
  using V = Vector<T>;
  using State = LaneWinners<Key, kIndices, kSides>;

  /// The most rows in a band. If the row stride is a large power of two, a column's elements all
  /// map to the same set of the cache, and a set holds eight lines on most processors. Where there
  /// are no prefetch instructions (WebAssembly) the band is smaller, because the hardware's own
  /// prefetcher follows only a few rows at once.
  static constexpr std::int64_t kBandRows = kCanPrefetch ? 8 : 4;
  /// How many bytes ahead to prefetch along a row. The distance is short, so that the prefetched
  /// cache lines do not evict lines that the current band still needs.
  static constexpr std::int64_t kLeadBytes = 512;
  /// The most bytes in a row for which Band::is_one_run may be set. That setting prefetches a whole
  /// band ahead, and two bands of such rows just fit a 32 KiB first-level cache.
  static constexpr std::int64_t kLongestRowInRun = 2048;
  /// How many vectors of columns are folded together: as many as can keep their winners in
  /// registers.
  static constexpr std::int64_t kUnroll = (HWY_TARGET == HWY_AVX3 || !kIndices ? 4 : 2) / kSides;

  /// The rows that are folded into the tile in one sweep.
  struct Band {
    std::int64_t stride;
    std::int64_t ahead = 0;
    /// True if the rows are short, are walked forwards and follow each other without gaps. The next
    /// band is then one contiguous range, and is prefetched from its start to its end rather than
    /// row by row.
    bool is_one_run = false;
    const std::byte* data = nullptr;
    std::int64_t first_step = 0;
    std::int64_t rows = 0;
    BlockMask mask{};
    std::int64_t first_truth = 0;

    HWY_INLINE std::int64_t truths_at(std::int64_t row, std::int64_t lane) const {
      return first_truth + (first_step + row) * mask.step_stride + lane * mask.lane_stride;
    }

    HWY_INLINE void move_to(const std::byte* start, std::int64_t step, std::int64_t count) {
      data = start + step * stride;
      first_step = step;
      rows = count;
    }
  };

  template <std::int64_t kVectors>
  static HWY_INLINE void fold(const Key& key, const Loader<Key>& loader, const Band& band,
                              std::int64_t lane, const Winners& winners) {
    V position = splat<T>(band.first_step);
    const V position_step = splat<T>(1);
    std::array<State, kVectors> states;
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < kVectors; ++i) {
      if (band.first_step == 0) {
        states[i].start(position);
      } else {
        states[i].load(winners, lane + i * kLanes<T>);
      }
    }
    std::int64_t offset = lane * kWidth<T>;
    std::int64_t coming =
        band.is_one_run ? band.rows * (band.stride + offset) : offset + band.ahead;
    const std::int64_t pace = band.is_one_run ? kVectors * kVectorBytes<T> : band.stride;
    for (std::int64_t row = 0; row < band.rows; ++row, offset += band.stride, coming += pace) {
      const std::int64_t truths = band.truths_at(row, lane);
      const auto offer_each = [&](const auto& load) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
#pragma GCC unroll 4
        for (std::int64_t i = 0; i < kVectors; ++i) {
          const std::int64_t vector = i * kVectorBytes<T>;
          if (vector % kCacheLine == 0) prefetch(band.data, coming + vector);
          states[i].offer(key, load(band.data + offset + vector, truths + i * kLanes<T>), position);
        }
      };
      if (!kIsMasked<Key> || band.mask.lane_stride != 0) {
        loader.prefetch_truths(truths + band.rows * band.mask.step_stride);
        offer_each([&](const std::byte* data, std::int64_t at)
                       HWY_ATTR ARGPEAK_INLINE_LAMBDA { return loader.load(data, at); });
      } else if constexpr (kIsMasked<Key>) {
        // The mask is broadcast along the row, so one byte allows or hides the whole row. A hidden
        // row is skipped without being read. If the first row is hidden, the value that stands for
        // hidden elements is offered instead, so that no lane is left without a winner.
        if ((loader.mask[truths] != std::byte{}) != band.mask.blender->mask.hides) {
          offer_each([&](const std::byte* data, std::int64_t)
                         HWY_ATTR ARGPEAK_INLINE_LAMBDA { return load_vector<T>(data); });
        } else if (band.first_step + row == 0) {
          for (State& state : states) state.offer(key, loader.blender.masked_value(), position);
        }
      }
      position = hn::Add(position, position_step);
    }
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < kVectors; ++i) states[i].store(winners, lane + i * kLanes<T>);
  }

  /// Handles a tile that is narrower than one vector. The surplus lanes work on whatever follows in
  /// memory, and their results are ignored.
  static HWY_INLINE void fold_narrow(const Key& key, const Loader<Key>& loader, const Band& band,
                                     std::int64_t lanes, const std::byte* end,
                                     const Winners& winners) {
    V position = splat<T>(band.first_step);
    const V position_step = splat<T>(1);
    State state;
    state.start(position);
    for (std::int64_t row = 0; row < band.rows; ++row) {
      V bits = load_vector_before<T>(band.data + row * band.stride, end);
      if constexpr (kIsMasked<Key>) {
        std::array<std::byte, kLanes<T>> truths{};
        for (std::int64_t i = 0; i < lanes; ++i) truths[i] = loader.mask[band.truths_at(row, i)];
        bits = loader.blender.blend(bits, truths.data());
      }
      state.offer(key, bits, position);
      position = hn::Add(position, position_step);
    }
    state.store(winners, 0);
  }
};

ScanKernel select_columns(const ScanChoice& choice) { return select_scan<Columns, true>(choice); }

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

ScanKernel columns_kernel(Target target, const ScanChoice& choice) {
  return ARGPEAK_DISPATCH(target, select_columns)(choice);
}

}  // namespace argpeak::cpu
#endif
