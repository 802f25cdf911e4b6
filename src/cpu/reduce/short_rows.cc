// The kernel for short rows. It transposes as many rows as a SIMD vector has slots ("lanes"), so
// that each lane has one row and each vector has one element of every row. Comparing those vectors
// in turn ("folding" them) then finds the best element of all the rows at once. In the Block
// (scan.h), `lanes` is the number of rows and `steps` is their length.
#include <algorithm>
#include <cstring>

#include "core/arithmetic.h"
#include "cpu/reduce/scan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce/short_rows.cc"
#include <hwy/foreach_target.h>

#include "cpu/reduce/scan-inl.h"
#include "cpu/simd/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// Transposes rows by way of a zero-padded copy. This is needed if there are fewer rows than lanes,
/// or if the transposition's loads would run past the end of the tensor.
template <typename T>
HWY_NOINLINE void transpose_copied_rows(const std::byte* rows, std::int64_t count,
                                        std::int64_t row_stride, std::int64_t span,
                                        std::byte* scratch) {
  std::byte* copies = scratch + kShortRowScratch / 2;
  const std::int64_t pitch = std::max(span * kWidth<T>, kBlockBytes);
  std::memset(copies, 0, static_cast<std::size_t>(pitch * kLanes<T>));
  for (std::int64_t row = 0; row < count; ++row) {
    std::memcpy(copies + row * pitch, rows + row * row_stride,
                static_cast<std::size_t>(span) * sizeof(T));
  }
  transpose_rows<T>(copies, pitch, span, scratch, {});
}

template <typename Key, bool kIndices, std::size_t kSides>
class ShortRows {
 public:
  static void run(const Block& block, const KeyRule& rule, const Winners& into) {
    const Block rows = block;
    const Winners winners = into;
    const std::int64_t spacing = rows.step_stride / kWidth<T>;
    const std::int64_t span = (rows.steps - 1) * spacing + 1;
    HWY_DASSERT(span <= kShortRowSpan);

    const std::int64_t direction = rows.prefers_last ? -1 : 1;
    const std::int64_t first_step = rows.prefers_last ? rows.steps - 1 : 0;
    const std::byte* first_vector = rows.scratch + first_step * spacing * kVectorBytes<T>;
    const std::int64_t vector_stride = direction * spacing * kVectorBytes<T>;

    // Later rows are prefetched a little at a time, `pace` bytes for each element, half of them
    // during the transposition and half during the fold. If the rows lie far apart, `pace` is 0,
    // because most of the memory ahead would be gaps that are never read.
    const bool is_dense = rows.lane_stride <= 2 * span * kWidth<T>;
    const std::int64_t group_bytes = is_dense ? rows.lane_stride * kLanes<T> : 0;
    const std::int64_t ahead = std::max(group_bytes, kPrefetchBytes);
    const std::int64_t pace = std::min(group_bytes / span, kCacheLine) / 2;

#if HWY_TARGET != HWY_SCALAR
    if constexpr (sizeof(T) >= 4) {
      if (spacing == 1 && span >= kSide && rows.lanes >= kLanes<T>) {
        const auto scan = rows.prefers_last ? scan_in_registers<-1> : scan_in_registers<1>;
        return scan(rows, rule, winners, {ahead, 2 * pace});
      }
    }
#endif

    for (std::int64_t done = 0; done < rows.lanes; done += kLanes<T>) {
      const std::int64_t count = std::min(rows.lanes, kLanes<T>);
      const std::int64_t lane = std::min(done, rows.lanes - count);
      const std::byte* group = rows.data + lane * rows.lane_stride;
      if (count == kLanes<T> && rows.end - group >= (count - 1) * rows.lane_stride + kBlockBytes) {
        transpose_rows<T>(group, rows.lane_stride, span, rows.scratch, {ahead, pace});
      } else {
        transpose_copied_rows<T>(group, count, rows.lane_stride, span, rows.scratch);
      }

      prefetch_results<T, kIndices>(rows.destinations, lane);
      const Key key(rule);
      Vector<T> position = splat<T>(0);
      const Vector<T> position_step = splat<T>(1);
      LaneWinners<Key, kIndices, kSides> state;
      state.start(position);
      for (std::int64_t step = 0; step < rows.steps; ++step) {
        prefetch(group, ahead + (rows.steps + step) * pace);
        state.offer(key, load_vector<T>(first_vector + step * vector_stride), position);
        position = hn::Add(position, position_step);
      }
      state.store(winners, lane);
    }
  }

 private:
  using T = typename Key::T;

#if HWY_TARGET != HWY_SCALAR
  static constexpr std::int64_t kSide = kBlockBytes / kWidth<T>;

  static constexpr auto kSteps = [] {
    std::array<T, kShortRowSpan> steps{};
    for (std::size_t i = 0; i < steps.size(); ++i) steps[i] = static_cast<T>(i);
    return steps;
  }();

  /// Scans rows of 4-byte or 8-byte elements without scratch memory. It transposes 16 bytes of each
  /// row at a time (a "square"), which gives only 4 or 2 vectors, so they can be folded straight
  /// from registers. If a row is not a whole number of squares, the last square overlaps the one
  /// before it. kDirection is -1 to walk the rows backwards.
  template <std::int64_t kDirection>
  static void scan_in_registers(const Block rows, const KeyRule& rule, const Winners winners,
                                const Lookahead lookahead) {
    const Key key(rule);
    const std::int64_t last_square = rows.steps - kSide;
    const std::int64_t repeated = core::round_up(rows.steps, kSide) - rows.steps;
    for (std::int64_t done = 0; done < rows.lanes; done += kLanes<T>) {
      const std::int64_t lane = std::min(done, rows.lanes - kLanes<T>);
      const std::byte* group = rows.data + lane * rows.lane_stride;
      LaneWinners<Key, kIndices, kSides> state;
      state.start(splat<T>(0));
      const auto fold = [&](std::int64_t walked,
                            std::int64_t skipped) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
        const std::int64_t first = kDirection > 0 ? walked : last_square - walked;
        const auto square = load_square<T>(group + first * kWidth<T>, rows.lane_stride);
#pragma GCC unroll 4
        for (std::int64_t i = 0; i < kSide; ++i) {
          if (i * kVectorBytes<T> % kCacheLine == 0)
            prefetch(group, lookahead.bytes + (walked + i) * lookahead.pace);
          const std::int64_t column = kDirection > 0 ? i : kSide - 1 - i;
          // The position is loaded from the table kSteps rather than computed by a vector addition.
          // A load uses other parts of the processor than the shuffles and comparisons do, which
          // are the bottleneck here.
          if (i == kSide - 1 || i >= skipped)
            state.offer(key, square[column], hn::Set(Tag<T>(), kSteps[walked + i]));
        }
      };
#pragma GCC unroll 1
      for (std::int64_t walked = 0; walked < last_square; walked += kSide) fold(walked, 0);
      fold(last_square, repeated);
      prefetch_results<T, kIndices>(rows.destinations, lane);
      state.store(winners, lane);
    }
  }
#endif
};

ScanKernel select_short_rows(const ScanChoice& choice) {
  return select_vector_scan<ShortRows>(choice);
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

ScanKernel short_rows_kernel(Target target, const ScanChoice& choice) {
  return ARGPEAK_DISPATCH(target, select_short_rows)(choice);
}

}  // namespace argpeak::cpu
#endif
