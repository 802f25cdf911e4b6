// The unrolled kernel for square float32 windows that overlap, such as 3 x 3. Each lane holds one
// of a row's neighbouring windows, and that vector walks down a band of rows, which is called a
// strip. Each input row is pooled across once, and its winners stay in registers for the windows
// below.
//
// A tap in the padding repeats the nearest element of the input, which cannot change the winner.
//
// Highway includes this once for each target, so it has a toggle in place of a guard.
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
  static bool run(const PoolJob& job, const Box& box) {
    assert(job.axes[kX].length >= kCount);
    const Range across = box.ranges[kX];
    const std::int64_t count = std::min(across.size(), kCount);
    const std::int64_t row_bytes = std::abs(job.axes[kY].input_stride);
    // A band has few enough rows for its input to stay in the first-level cache from one strip to
    // the next. Tall windows get a taller band anyway, since reading the rows that two bands share
    // would cost more.
    const std::int64_t band = core::even_piece(
        box.ranges[kY].size(), kKernel > 5 ? 64 : (row_bytes % 1024 == 0 ? 12 : 24) / kStride);
    // Several small planes are taken together, so that they share the cost of setting up a strip.
    const std::int64_t together = core::even_piece(
        box.planes, 6144 / (job.axes[kY].length * job.axes[kX].length * kWidth<T>));
    // min_pool flips every sign. Without indices that would be a third of the work, so max_pool
    // then has a version that leaves it out.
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

    // These are the columns at which a row's vectors are loaded. At stride 1 there is one for each
    // tap. At stride 2, each pair of vectors gives two taps: its even lanes and its odd ones.
    constexpr std::int64_t kLoads = kStride == 1 ? kKernel : (kKernel + 1) / 2 * 2;
    constexpr auto kColumnOf = [](std::int64_t i) {
      return kStride == 1 ? i : std::min(i / 2 * 2, kKernel - 2) + i % 2 * kCount;
    };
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
    // Prefetch what will be read next. That is the band below or, if rows are long, the strips
    // beside this one.
    const bool is_long = std::abs(row_stride) > 1024;
    const std::int64_t rows_ahead = planes > 1 ? planes * y.outputs : rows.size();
    const std::int64_t ahead = is_long ? 256 : rows_ahead * kStride * row_stride;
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
        job, count, {is_long ? 256 : rows_ahead * steps[0], is_long ? 512 : rows_ahead * steps[1]});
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
