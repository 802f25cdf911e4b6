// The unrolled pooling kernel for square float32 windows that overlap, such as 3 x 3 at stride 1 or
// 2. Each lane (element) of a SIMD vector works on one of a row's neighbouring windows. The rows of
// windows are cut into bands, and a strip is the part of a band that is one vector wide. The kernel
// walks down one strip at a time. It pools each input row horizontally just once, and keeps the
// row's best elements (its winners) in registers for the windows below that cover the same row.
//
// A tap is one position within a window, so a 3 x 3 window has 9 taps. A tap that lies in the
// padding reads the nearest element of the input instead. That element is in the same window, so
// the result does not change. A plane is the spatial data of one sample and one channel. A position
// is the small part of an index that is kept in a lane. An origin, shared by all the lanes, is
// added to it when the index is stored.
//
// The Highway SIMD library includes this file once for each instruction set. An ordinary include
// guard would hide every copy but the first, so the macro below is toggled on each inclusion.
#if defined(ARGPEAK_CPU_POOL_UNROLLED_STRIPS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_POOL_UNROLLED_STRIPS_INL_H
#undef ARGPEAK_CPU_POOL_UNROLLED_STRIPS_INL_H
#else
#define ARGPEAK_CPU_POOL_UNROLLED_STRIPS_INL_H
#endif

#include <cassert>

#include "cpu/pool/unrolled/lanes-inl.h"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE::unrolled {

template <std::int64_t kKernel, std::int64_t kStride, bool kIndices>
class Strips {
 public:
  /// Pools the windows of `box`. Returns false if a zero in the result may have the wrong sign.
  static bool run(const PoolJob& job, const Box& box) {
    assert(job.axes[kX].length >= kCount);
    const Range across = box.ranges[kX];
    const std::int64_t count = std::min(across.size(), kCount);
    const std::int64_t row_bytes = std::abs(job.axes[kY].input_stride);
    // `band` is the number of rows of windows in a band. Neighbouring strips read the same cache
    // lines, so a band is normally short enough for those lines to stay in the first-level cache
    // from one strip to the next. Tall windows get a tall band instead, because two bands both read
    // the rows at their boundary, and for tall windows that would cost more than the cache misses.
    const std::int64_t band = core::even_piece(
        box.ranges[kY].size(),
        kKernel > kTallestShortWindow
            ? kTallBandRows
            : (row_bytes % kAliasingBytes == 0 ? kAliasedBandRows : kBandRows) / kStride);
    // Each call of walk() handles the same strip in `together` planes, so that small planes share
    // the cost of setting the strip up.
    const std::int64_t together = core::even_piece(
        box.planes, kBytesTogether / (job.axes[kY].length * job.axes[kX].length * kWidth<T>));
    // Min pooling inverts the sign of every element, and then takes the maximum. For max pooling
    // that step is an XOR with 0, which would still be a third of the work if no indices are
    // wanted. So max pooling without indices uses a version of walk() that leaves the XOR out
    // (kFlips is false).
    const auto walks = job.key->flip != 0 ? std::array{walk<false, true>, walk<true, true>}
                                          : std::array{walk<false, kIndices>, walk<true, kIndices>};
    bool holds = true;
    core::Offsets plane = box.first;
    for (std::int64_t p = 0; p < box.planes;
         p += together, plane.add(job.loops.others[0].step, together)) {
      for (std::int64_t top = box.ranges[kY].begin; top < box.ranges[kY].end; top += band) {
        const Range rows{top, std::min(top + band, box.ranges[kY].end)};
        for (std::int64_t next = across.begin; next < across.end; next += kCount) {
          const std::int64_t window = std::min(next, across.end - count);
          const bool is_whole =
              count == kCount && job.axes[kX].are_whole({window, window + kCount});
          holds &= walks[is_whole ? 0 : 1](job, plane, std::min(together, box.planes - p), rows,
                                           window, count);
        }
      }
    }
    return holds;
  }

 private:
  using Winners = Leader<Comparator, kIndices>;
  /// The number of rows that a window shares with the one above it.
  static constexpr std::int64_t kKept = kKernel - kStride;

  /// The input rows in a band, few enough to stay in the first-level cache between strips.
  static constexpr std::int64_t kBandRows = 24;
  /// Rows that are a multiple of kAliasingBytes apart compete for the same few sets of the cache.
  /// Fewer of them fit, so a band then has only kAliasedBandRows input rows.
  static constexpr std::int64_t kAliasingBytes = 1024;
  static constexpr std::int64_t kAliasedBandRows = 12;
  /// Windows that are taller than kTallestShortWindow get bands of up to kTallBandRows rows of
  /// windows, so that the input rows which two bands both read are a small share.
  static constexpr std::int64_t kTallestShortWindow = 5;
  static constexpr std::int64_t kTallBandRows = 64;
  /// The most input bytes in the small planes that are walked together. They must stay in the
  /// first-level cache from one strip to the next.
  static constexpr std::int64_t kBytesTogether = 6144;
  /// If rows are longer than this, the next band is too far off to prefetch. The kernel then
  /// prefetches to the right instead, by kBytesBeside in the input and the values, and by
  /// kIndexBytesBeside in the indices, which may be twice as wide.
  static constexpr std::int64_t kLongRowBytes = 1024;
  static constexpr std::int64_t kBytesBeside = 256;
  static constexpr std::int64_t kIndexBytesBeside = 512;

  /// Pools one strip, of `count` windows across from `window` on, in each of `planes` planes.
  /// kIsEdge is for a strip that touches the left or right padding, or does not fill a vector.
  template <bool kIsEdge, bool kFlips>
  static HWY_NOINLINE bool walk(const PoolJob& job, core::Offsets plane, std::int64_t planes,
                                Range rows, std::int64_t window, std::int64_t count) {
    const Tag<T> d;
    Comparator comparator(*job.key);
    if (!kFlips) comparator.flip = hn::Zero(d);
    const core::SpatialAxis& x = job.axes[kX];
    const core::SpatialAxis& y = job.axes[kY];
    const std::int64_t left = window * kStride - x.before;
    const auto inside = [&](V columns) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
      return kIsEdge ? hn::Min(hn::Max(columns, hn::Zero(d)), splat<T>(x.length - 1)) : columns;
    };

    // Each input row takes kLoads vector loads, and load i starts kColumnOf(i) columns after the
    // strip's first tap. At stride 1 there is one load for each tap across the window. At stride 2
    // the loads come in adjacent pairs: a pair's even lanes give one tap, and its odd lanes the
    // next. The last pair gives only the last tap, from its odd lanes, so that it ends with the
    // last window.
    constexpr std::int64_t kLoads = kStride == 1 ? kKernel : (kKernel + 1) / 2 * 2;
    constexpr auto kColumnOf = [](std::int64_t i) {
      return kStride == 1 ? i : std::min(i / 2 * 2, kKernel - 2) + i % 2 * kCount;
    };
    // At an edge, load i is moved to the column starts[i] so that it lies inside the row. The
    // shuffle orders[i] then puts each element in its proper lane, and repeats the end element for
    // padding.
    std::array<std::int64_t, kLoads> starts;
    std::array<V, kLoads> orders;
#pragma GCC unroll 9
    for (std::int64_t i = 0; i < kLoads && kIsEdge; ++i) {
      starts[i] = std::clamp<std::int64_t>(left + kColumnOf(i), 0, x.length - kCount);
      orders[i] =
          hn::Sub(inside(hn::Iota(d, static_cast<T>(left + kColumnOf(i)))), splat<T>(starts[i]));
    }
    std::array<V, kKernel> positions;
    const V origins =
        reordered<kStride>(hn::Add(hn::Mul(hn::Iota(d, 0), splat<T>(kStride)), splat<T>(left)));
#pragma GCC unroll 9
    for (std::int64_t t = 0; t < kKernel; ++t) {
      const V columns = inside(hn::Add(origins, splat<T>(t)));
      positions[t] = job.counts_taps ? hn::Sub(columns, origins) : columns;
    }

    const std::byte* input = nullptr;
    const std::int64_t row_stride = y.input_stride;
    const std::int64_t last_row = y.length - 1;
    const std::int64_t row_weight = y.tap_step();
    // `ahead` is the byte distance to the input that will be needed next, which is prefetched. That
    // input is the band below, or the next group of small planes. If rows are long, it is the
    // strips to the right of this one.
    const bool is_long = std::abs(row_stride) > kLongRowBytes;
    const std::int64_t rows_ahead = planes > 1 ? planes * y.outputs : rows.size();
    const std::int64_t ahead = is_long ? kBytesBeside : rows_ahead * kStride * row_stride;
    const auto fold_row = [&](std::int64_t number) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
      const std::int64_t inner = std::min(std::max<std::int64_t>(number, 0), last_row);
      const std::byte* row = input + inner * row_stride;
#pragma GCC unroll 2
      for (std::int64_t line = 0; line < kStride * kVectorBytes<T>; line += kCacheLine)
        prefetch(row, left * kWidth<T> + ahead + line);
      std::array<V, kLoads> loaded;
#pragma GCC unroll 9
      for (std::int64_t i = 0; i < kLoads; ++i) {
        loaded[i] = comparator.hold(
            load_vector<T>(row + (kIsEdge ? starts[i] : left + kColumnOf(i)) * kWidth<T>));
        if (kIsEdge) loaded[i] = hn::TableLookupLanes(loaded[i], hn::IndicesFromVec(d, orders[i]));
      }
      Winners best;
#pragma GCC unroll 9
      for (std::int64_t t = 0; t < kKernel; ++t) {
        V tap = loaded[t];
        if constexpr (kStride == 2) {
          const bool is_odd = t % 2 == 1 || t == kKernel - 1;
          tap = (is_odd ? every_second<true>(loaded[t / 2 * 2], loaded[t / 2 * 2 + 1])
                        : every_second<false>(loaded[t / 2 * 2], loaded[t / 2 * 2 + 1]));
        }
        t == 0 ? best.start(comparator, tap, positions[0])
               : best.offer(comparator, tap, positions[t]);
      }
      if (kIndices) best.position = hn::Add(best.position, splat<T>(inner * row_weight));
      return best;
    };

    const std::array<std::int64_t, 2> steps = y.output_stride;
    const std::int64_t tap_weight = y.tap_weight;
    ZeroWatch zeros;
    const Writer<T, kIndices, kIsEdge && kHasMasks> writer(
        job, count,
        {is_long ? kBytesBeside : rows_ahead * steps[0],
         is_long ? kIndexBytesBeside : rows_ahead * steps[1]});
    for (; planes > 0; --planes, plane.add(job.loops.others[0].step, 1)) {
      input = job.input.data() + plane.input;
      std::array<std::int64_t, 2> to = at_window(job, plane, {0, rows.begin, window}).output;
      std::int64_t top = rows.begin * kStride - y.before;
      std::array<Winners, kKernel> recent;
#pragma GCC unroll 9
      for (std::int64_t i = 0; i < kKept; ++i) recent[kStride + i] = fold_row(top + i);
      for (std::int64_t remaining = rows.size(); remaining > 0;
           --remaining, top += kStride, to[0] += steps[0], to[1] += steps[1]) {
        Winners best;
#pragma GCC unroll 9
        for (std::int64_t i = 0; i < kKernel; ++i) {
          recent[i] = i < kKept ? recent[i + kStride] : fold_row(top + i);
          i == 0 ? best.start(comparator, recent[0].held, recent[0].position)
                 : best.offer(comparator, recent[i].held, recent[i].position);
        }
        if (!kIndices) zeros.watch(best.held);
        writer.write(reordered<kStride>(hn::Xor(best.held, comparator.flip)),
                     kIndices ? reordered<kStride>(best.position) : origins,
                     plane.ordinal - top * tap_weight, to);
      }
    }
    return zeros.are_sure(*job.key);
  }
};

}  // namespace argpeak::cpu::HWY_NAMESPACE::unrolled
HWY_AFTER_NAMESPACE();
#endif

#endif
