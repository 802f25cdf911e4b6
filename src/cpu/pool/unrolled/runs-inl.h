// The unrolled pooling kernel for float32 windows that are one row tall, at least one SIMD vector
// wide, and at stride 1. It gives no indices. Its time for each window does not grow with the
// window's width.
//
// The row is read one vector of kCount elements at a time. Shuffles first give each lane (vector
// element) the maximum of the kCount input elements that end at that lane. A window of n * kCount
// elements is then the lane-by-lane maximum of n consecutive such vectors. If the width leaves a
// remainder, a second load, that many columns further back, covers it.
//
// The maximum of n consecutive vectors is found by the van Herk algorithm. The vectors are grouped
// in blocks of n, so any n consecutive ones are a suffix of one block plus a prefix of the next.
// The maximum of the current block's prefix is kept in a register (`start`), and that of each
// suffix of the previous block in scratch memory (`ends`). One comparison of the two gives the
// result.
//
// The Highway SIMD library includes this file once for each instruction set. An ordinary include
// guard would hide every copy but the first, so the macro below is toggled on each inclusion.
#if defined(ARGPEAK_CPU_POOL_UNROLLED_RUNS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_POOL_UNROLLED_RUNS_INL_H
#undef ARGPEAK_CPU_POOL_UNROLLED_RUNS_INL_H
#else
#define ARGPEAK_CPU_POOL_UNROLLED_RUNS_INL_H
#endif

#include <cassert>

#include "cpu/pool/unrolled/lanes-inl.h"
#include "cpu/simd/scratch.h"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE::unrolled {

class Runs {
 public:
  /// Pools the windows of `box`. Returns false if a zero in the result may have the wrong sign.
  static bool run(const PoolJob& job, const Box& box) {
    assert(job.axes[kX].kernel >= kCount && job.index_width() == 0);
    const Scratch ends(job.axes[kX].kernel * kWidth<T> + kVectorBytes<T>);
    bool holds = true;
    core::Offsets plane = box.first;
    for (std::int64_t p = 0; p < box.planes; ++p, plane.add(job.loops.others[0].step, 1)) {
      for (std::int64_t y = box.ranges[kY].begin; y < box.ranges[kY].end; ++y) {
        holds &= walk(job, job.input.data() + plane.input + y * job.axes[kY].input_stride,
                      job.outputs[0].data() + at_window(job, plane, {0, y, 0}).output[0],
                      box.ranges[kX], ends.data());
      }
    }
    return holds;
  }

 private:
  /// How far ahead of its reads the kernel prefetches the row, so that the memory arrives in time.
  static constexpr std::int64_t kInputBytesAhead = 2048;

  /// Returns, for each lane of `v`, the larger of that lane and the one kBack lanes before it. The
  /// first kBack lanes take their partners from the end of `last`, which holds the `v` of the
  /// previous call. This call then stores its own `v` in `last`.
  template <int kBack>
  static HWY_INLINE V widened(V v, V& last) {
    const V before = std::exchange(last, v);
#if HWY_TARGET == HWY_AVX3
    return Comparator::larger(v, V{_mm512_alignr_epi32(v.raw, before.raw, 16 - kBack)});
#elif HWY_TARGET == HWY_AVX2
    const __m256i halves = _mm256_permute2x128_si256(before.raw, v.raw, 0x21);
    return Comparator::larger(
        v, V{kBack == 4 ? halves : _mm256_alignr_epi8(v.raw, halves, (16 - 4 * kBack) & 15)});
#else
    return Comparator::larger(v, hn::CombineShiftRightLanes<kCount - kBack>(Tag<T>(), v, before));
#endif
  }

  static HWY_NOINLINE void pad(const std::byte* row, std::int64_t length, std::int64_t column,
                               T padding, std::array<T, kCount>& lanes) {
    for (std::int64_t i = 0; i < kCount; ++i, ++column)
      lanes[i] = column >= 0 && column < length ? core::load<T>(row + column * kWidth<T>) : padding;
  }

  static HWY_NOINLINE bool walk(const PoolJob& job, const std::byte* row, std::byte* values,
                                Range windows, std::byte* ends) {
    const Comparator comparator(*job.key);
    const core::SpatialAxis x = job.axes[kX];
    const std::int64_t block = x.kernel / kCount;
    const std::int64_t rest = x.kernel % kCount;
    const auto padding = static_cast<T>(job.key->worst);
    const V lowest = comparator.padding();
    for (std::int64_t i = 0; i <= block; ++i) store_vector<T>(lowest, ends + i * kVectorBytes<T>);
    std::array<V, 4> last{lowest, lowest, lowest, lowest};
    V start = lowest;
    ZeroWatch zeros;
    // Start one block before the first real window. That extra block stores no results. It only
    // fills `ends` with the suffix maxima that the first real windows need.
    std::int64_t window = windows.begin - block * kCount;
    const std::int64_t to_last_tap = x.kernel - 1 - x.before;
    const auto step = [&](std::int64_t i, auto is_edge) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
      const auto load = [&](std::int64_t column) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
        if (!is_edge || (column >= 0 && column + kCount <= x.length))
          return comparator.hold(load_vector<T>(row + column * kWidth<T>));
        std::array<T, kCount> lanes;
        pad(row, x.length, column, padding, lanes);
        return comparator.hold(hn::LoadU(Tag<T>(), lanes.data()));
      };
      const std::int64_t column = window + to_last_tap;
      prefetch(row, column * kWidth<T> + kInputBytesAhead);
      V v = Comparator::larger(load(column), load(column - rest));
      v = widened<2>(widened<1>(v, last[0]), last[1]);
      if constexpr (kCount >= 8) v = widened<std::min<int>(kCount / 2, 4)>(v, last[2]);
      if constexpr (kCount == 16) v = widened<kCount / 2>(v, last[3]);
      start = Comparator::larger(v, start);
      const V best = Comparator::larger(start, load_vector<T>(ends + (i + 1) * kVectorBytes<T>));
      store_vector<T>(v, ends + i * kVectorBytes<T>);
      if (!is_edge || window >= windows.begin) {
        zeros.watch(best);
        prefetch(values, window * kWidth<T> + kValueBytesAhead);
        store_some(Tag<T>(), hn::Xor(best, comparator.flip),
                   (is_edge ? windows.end - window : kCount) * kWidth<T>,
                   values + window * kWidth<T>);
      }
      window += kCount;
    };
    while (window < windows.end) {
      const std::int64_t next = window + block * kCount;
      if (window >= std::max(windows.begin, rest - to_last_tap) &&
          next <= std::min(windows.end, x.length - to_last_tap)) {
        for (std::int64_t i = 0; i < block; ++i) step(i, std::false_type());
      } else {
        for (std::int64_t i = 0; i < block && window < windows.end; ++i) step(i, std::true_type());
      }
      // The block is finished, and `ends` holds its vectors. Going backwards, replace each by the
      // maximum of itself and all later ones. Also reset `start` for the next block's prefix.
      start = lowest;
      V end = lowest;
      for (std::byte* at = ends + (block - 1) * kVectorBytes<T>; at > ends; at -= kVectorBytes<T>) {
        end = Comparator::larger(load_vector<T>(at), end);
        store_vector<T>(end, at);
      }
    }
    return zeros.are_sure(*job.key);
  }
};

}  // namespace argpeak::cpu::HWY_NAMESPACE::unrolled
HWY_AFTER_NAMESPACE();
#endif

#endif
