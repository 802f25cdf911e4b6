// The unrolled pooling kernel for float32 windows that neither overlap nor touch padding, such as 2
// x 2 at stride 2. Windows are kHeight rows tall and kLength columns wide. Each lane (element) of a
// SIMD vector works on one window.
//
// A tap is one position within a window. Each input row is loaded as whole vectors, and shuffles
// then sort the elements into one vector for each tap. For windows two columns wide, the row a0 a1
// b0 b1 c0 c1 ... becomes (a0 b0 c0 ...) and (a1 b1 c1 ...). Comparing those vectors lane by lane
// pools all the windows at once.
//
// The Highway SIMD library includes this file once for each instruction set. An ordinary include
// guard would hide every copy but the first, so the macro below is toggled on each inclusion.
#if defined(ARGPEAK_CPU_POOL_UNROLLED_BLOCKS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_POOL_UNROLLED_BLOCKS_INL_H
#undef ARGPEAK_CPU_POOL_UNROLLED_BLOCKS_INL_H
#else
#define ARGPEAK_CPU_POOL_UNROLLED_BLOCKS_INL_H
#endif

#include <cassert>

#include "cpu/pool/unrolled/lanes-inl.h"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE::unrolled {

template <std::int64_t kHeight, std::int64_t kLength, bool kIndices>
class Blocks {
 public:
  /// Pools the windows of `box`. Returns false if a zero in the result may have the wrong sign.
  static bool run(const PoolJob& job, const Box& box) {
    assert(job.axes[kY].kernel == kHeight && job.axes[kX].kernel == kLength);
    assert(job.axes[kY].are_whole(box.ranges[kY]) && job.axes[kX].are_whole(box.ranges[kX]));
    return (box.ranges[kX].size() < kCount ? walk<kHasMasks> : walk<false>)(job, box);
  }

 private:
  using Row = std::array<V, kLength>;

  /// Loads one input row of `count` neighbouring windows. Returns kLength vectors, where vector t
  /// holds column t of every window. On AVX2 the windows are out of order in those vectors, which
  /// the caller corrects with reordered().
  template <bool kIsPartial>
  static HWY_INLINE Row taps_from(const std::byte* row, std::int64_t count) {
    const Tag<T> d;
    Row v;
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < kLength; ++i) {
      const std::byte* address = row + i * kVectorBytes<T>;
      if (i * kVectorBytes<T> % kCacheLine == 0) prefetch(address, kPrefetchBytes);
      const auto lanes = std::clamp<std::int64_t>(count * kLength - i * kCount, 0, kCount);
      v[i] = kIsPartial ? hn::MaskedLoad(hn::FirstN(d, static_cast<std::size_t>(lanes)), d,
                                         reinterpret_cast<const T*>(address))
                        : load_vector<T>(address);
    }
    if constexpr (kLength == 2) {
      return {every_second<false>(v[0], v[1]), every_second<true>(v[0], v[1])};
    } else {
      const Row half{every_second<false>(v[0], v[1]), every_second<false>(v[2], v[3]),
                     every_second<true>(v[0], v[1]), every_second<true>(v[2], v[3])};
      return {every_second<false>(half[0], half[1]), every_second<false>(half[2], half[3]),
              every_second<true>(half[0], half[1]), every_second<true>(half[2], half[3])};
    }
  }

  template <bool kIsPartial>
  static HWY_NOINLINE bool walk(const PoolJob& job, const Box& box) {
    const Comparator comparator(*job.key);
    const core::SpatialAxis& x = job.axes[kX];
    const core::SpatialAxis y = job.axes[kY];
    const std::int64_t across = box.ranges[kX].size();
    const std::int64_t count = kIsPartial ? across : kCount;
    const std::int64_t index_width = job.index_width();
    const std::int64_t window_weight = kLength * x.origin_weight;
    const V origins = hn::Mul(hn::Iota(Tag<T>(), 0), splat<T>(window_weight));
    const std::int64_t row_weight = y.tap_step();
    const Writer<T, kIndices, kIsPartial> writer(job, count,
                                                 {kValueBytesAhead, kResultsAhead * index_width});
    ZeroWatch zeros;
    core::Offsets plane = at_corner(job, box, reach_of(job.axes, box.ranges));
    for (std::int64_t p = 0; p < box.planes; ++p, plane.add(job.loops.others[0].step, 1)) {
      const std::byte* input = job.input.data() + plane.input;
      std::array<std::int64_t, 2> to = plane.output;
      std::int64_t origin = plane.ordinal;
      for (std::int64_t rows = box.ranges[kY].size(); rows > 0; --rows) {
        for (std::int64_t next = 0; next < across; next += kCount) {
          const std::int64_t window = std::min(next, across - count);
          Leader<Comparator, kIndices> best;
#pragma GCC unroll 2
          for (std::int64_t r = 0; r < kHeight; ++r) {
            const Row taps = taps_from<kIsPartial>(
                input + r * y.input_stride + window * kLength * kWidth<T>, count);
#pragma GCC unroll 4
            for (std::int64_t t = 0; t < kLength; ++t) {
              const V position = splat<T>(r * row_weight + t);
              r + t == 0 ? best.start(comparator, comparator.hold(taps[t]), position)
                         : best.offer(comparator, comparator.hold(taps[t]), position);
            }
          }
          if (!kIndices) zeros.watch(best.held);
          writer.write(reordered<kLength>(hn::Xor(best.held, comparator.flip)),
                       kIndices ? hn::Add(reordered<kLength>(best.position), origins) : origins,
                       origin + window * window_weight,
                       {to[0] + window * kWidth<T>, to[1] + window * index_width});
        }
        input += y.stride * y.input_stride;
        to = {to[0] + y.output_stride[0], to[1] + y.output_stride[1]};
        origin += y.stride * y.origin_weight;
      }
    }
    return zeros.are_sure(*job.key);
  }
};

}  // namespace argpeak::cpu::HWY_NAMESPACE::unrolled
HWY_AFTER_NAMESPACE();
#endif

#endif
