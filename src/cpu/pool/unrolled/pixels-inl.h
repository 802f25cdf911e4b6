// The unrolled pooling kernel for channels-last input and windows of up to 9 taps. A tap is one
// position within a window, so a 3 x 3 window has 9 taps. Each lane (element) of a SIMD vector
// works on one channel. A window's winner is its best element: the largest for max pooling, the
// smallest for min pooling. A position is a tap's index minus that of the window's first tap inside
// the input.
//
// The number of taps, kTaps, is fixed at compile time. If a window has fewer taps inside the input,
// its last tap is repeated to fill the list. That is harmless, because an equal element never
// replaces the winner so far.
//
// The Highway SIMD library includes this file once for each instruction set. An ordinary include
// guard would hide every copy but the first, so the macro below is toggled on each inclusion.
#if defined(ARGPEAK_CPU_POOL_UNROLLED_PIXELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_POOL_UNROLLED_PIXELS_INL_H
#undef ARGPEAK_CPU_POOL_UNROLLED_PIXELS_INL_H
#else
#define ARGPEAK_CPU_POOL_UNROLLED_PIXELS_INL_H
#endif

#include <cassert>

#include "cpu/pool/unrolled/lanes-inl.h"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE::unrolled {

/// Picks each lane's winner by comparing the taps one after another.
template <typename OwnComparator, bool kIndices>
class InTurn {
 public:
  using Lane = typename OwnComparator::T;
  using Lanes = Vector<Lane>;

  HWY_INLINE explicit InTurn(const KeyRule& rule)
      : comparator_(rule), flip_(splat<Lane>(rule.flip)) {}

  template <std::size_t kTaps>
  HWY_INLINE Lanes pick(const std::array<Lanes, kTaps>& taps,
                        const std::array<Lanes, kTaps>& positions, Lanes& position) {
    Leader<OwnComparator, kIndices> best;
    best.start(comparator_, comparator_.hold(taps[0]), positions[0]);
#pragma GCC unroll 9
    for (std::size_t t = 1; t < kTaps; ++t)
      best.offer(comparator_, comparator_.hold(taps[t]), positions[t]);
    if constexpr (kIndices) position = best.position;
    if constexpr (kWatches) zeros_.watch(best.held);
    return hn::Xor(best.held, flip_);
  }

  HWY_INLINE bool holds(const KeyRule& rule) const { return zeros_.are_sure(rule); }

 private:
  static constexpr bool kWatches = !OwnComparator::kOrdersAll && !kIndices;

  OwnComparator comparator_;
  Lanes flip_;
  ZeroWatch zeros_;
};

/// Picks each lane's winner among float16 or bfloat16 taps by comparing their raw bits as signed
/// integers. That takes half the instructions of converting them to order-preserving keys
/// (core/key.h). As integers, non-negative floats are in the right order, and negative floats are
/// below them but in reverse order. So the largest float is the integer maximum if that is not
/// negative. If it is negative, all the taps are, and the largest float is the integer minimum.
///
/// The result can be wrong if a tap is a NaN, or is a -0 that must tie with +0. holds() returns
/// false if any call of pick() has seen such a tap.
template <bool kIndices>
class ByEnds {
 public:
  using Lane = std::int16_t;
  using Lanes = Vector<Lane>;

  HWY_INLINE explicit ByEnds(const KeyRule& rule) : is_min_(rule.flip != 0) {}

  template <std::size_t kTaps>
  HWY_INLINE Lanes pick(const std::array<Lanes, kTaps>& taps,
                        const std::array<Lanes, kTaps>& positions, Lanes& position) {
    Ends ends{taps[0], taps[0], taps[0]};
#pragma GCC unroll 9
    for (std::size_t t = 1; t < kTaps; ++t) ends.widen({taps[t], taps[t], taps[t]});
    seen_.widen(ends);
    const Lanes winner = is_min_ ? hn::IfNegativeThenElse(ends.top, ends.top, ends.least)
                                 : hn::IfNegativeThenElse(ends.most, ends.least, ends.most);
    position = positions[kTaps - 1];
#pragma GCC unroll 9
    for (std::size_t t = kTaps - 1; kIndices && t > 0; --t)
      position = hn::IfThenElse(hn::Eq(taps[t - 1], winner), positions[t - 1], position);
    return winner;
  }

  HWY_INLINE bool holds(const KeyRule& rule) const {
    const Tag<Lane> d;
    const Lanes infinity = splat<Lane>(rule.worst & INT16_MAX);
    const Lanes sizes = hn::Max(seen_.most, hn::AndNot(lowest_keys<Lane>(), seen_.top));
    return hn::AllFalse(d, hn::Gt(sizes, infinity)) &&
           (!rule.zeros_tie || hn::AllFalse(d, hn::Eq(seen_.least, lowest_keys<Lane>())));
  }

 private:
  struct Ends {
    Lanes least;
    Lanes most;
    /// The maximum of the bits as unsigned integers. If any float is negative, this is the most
    /// negative one, which is the winner for min pooling.
    Lanes top;

    HWY_INLINE void widen(const Ends& other) {
      const Tag<std::uint16_t> u;
      least = hn::Min(least, other.least);
      most = hn::Max(most, other.most);
      top = hn::BitCast(Tag<Lane>(), hn::Max(hn::BitCast(u, top), hn::BitCast(u, other.top)));
    }
  };

  bool is_min_;
  Ends seen_{splat<Lane>(0), splat<Lane>(0), splat<Lane>(0)};
};

template <typename Picker, std::size_t kTaps, bool kIndices>
class Pixels {
 public:
  /// Pools the windows of `box`. Returns false if a NaN or a -0 may have made the result wrong.
  static bool run(const PoolJob& job, const Box& box) {
    assert(box.channels >= kLanes<Lane>);
    bool holds = true;
    for (std::int64_t z = box.ranges[kZ].begin; z < box.ranges[kZ].end; ++z) {
      for (Range y = alike(job, box, kY, box.ranges[kY].begin); y.size() > 0;
           y = alike(job, box, kY, y.end)) {
        for (Range x = alike(job, box, kX, box.ranges[kX].begin); x.size() > 0;
             x = alike(job, box, kX, x.end))
          holds &=
              walk(job, box, run_from(job, box.first, {z, y.begin, x.begin}), y.size(), x.size());
      }
    }
    return holds;
  }

 private:
  using Lane = typename Picker::Lane;
  using Lanes = Vector<Lane>;

  /// Returns the range of the box's windows along `axis`, starting at `first`, that can share one
  /// list of taps. If window `first` touches no padding, the range includes all the following
  /// windows that touch none either. Otherwise the padding cuts it short, and the range is that
  /// window alone.
  static Range alike(const PoolJob& job, const Box& box, std::size_t axis, std::int64_t first) {
    const Range inner = job.axes[axis].inner_outputs();
    const bool is_inner = first >= inner.begin && first < inner.end;
    return {first, std::min(is_inner ? inner.end : first + 1, box.ranges[axis].end)};
  }

  /// Describes a block of windows that share one list of taps. `first` locates the first window's
  /// first tap and results. `offsets` and `positions` give each tap's distance from the first tap,
  /// in bytes and as an index. The tap that should win a tie is listed first.
  struct Run {
    core::Offsets first;
    std::array<std::int64_t, kTaps> offsets;
    std::array<Lane, kTaps> positions;
  };

  static Run run_from(const PoolJob& job, const core::Offsets& plane,
                      const Spatial<std::int64_t>& window) {
    // These are three references rather than one structured binding, because the lambda below uses
    // them, and Emscripten's Clang cannot capture a structured binding.
    const core::SpatialAxis& z = job.axes[kZ];
    const core::SpatialAxis& y = job.axes[kY];
    const core::SpatialAxis& x = job.axes[kX];
    const Spatial<core::Taps> taps = taps_of(job, window);
    Run run;
    run.first = at_tap(job, at_window(job, plane, window), taps,
                       {taps[kZ].begin, taps[kY].begin, taps[kX].begin});
    const std::int64_t count = taps[kZ].count() * taps[kY].count() * taps[kX].count();
    const bool is_reversed = job.ties == Ties::last;
    std::int64_t listed = 0;
    for_each_point({{{0, taps[kZ].count()}, {0, taps[kY].count()}, {0, taps[kX].count()}}},
                   [&](const Spatial<std::int64_t>& tap) {
                     const std::int64_t i = is_reversed ? count - 1 - listed : listed;
                     run.offsets[i] = tap[kZ] * z.dilation * z.input_stride +
                                      tap[kY] * y.dilation * y.input_stride +
                                      tap[kX] * x.dilation * x.input_stride;
                     run.positions[i] = static_cast<Lane>(
                         tap[kZ] * z.tap_step() + tap[kY] * y.tap_step() + tap[kX] * x.tap_step());
                     ++listed;
                   });
    std::fill(run.offsets.begin() + count, run.offsets.end(), run.offsets[count - 1]);
    std::fill(run.positions.begin() + count, run.positions.end(), run.positions[count - 1]);
    return run;
  }

  static HWY_NOINLINE bool walk(const PoolJob& job, const Box& box, const Run& run,
                                std::int64_t rows, std::int64_t count) {
    Picker picker(*job.key);
    const std::array<std::int64_t, kTaps> offsets = run.offsets;
    std::array<Lanes, kTaps> positions;
#pragma GCC unroll 9
    for (std::size_t t = 0; t < kTaps; ++t) positions[t] = splat<Lane>(run.positions[t]);
    const auto step_along = [&](const core::SpatialAxis& axis) {
      const std::int64_t stride = std::min(axis.stride, axis.length);
      return core::Offsets{stride * axis.input_stride, axis.output_stride,
                           stride * axis.origin_weight};
    };
    const core::Offsets step = step_along(job.axes[kX]);
    const core::Offsets row_step = step_along(job.axes[kY]);
    const std::int64_t last = box.channels - kLanes<Lane>;
    const std::int64_t index_width = job.index_width();
    // The input is prefetched about this many bytes ahead, as a whole number of windows, so that
    // the memory arrives in time. If a row has only one window, the next row is prefetched instead.
    constexpr std::int64_t kInputBytesAhead = 1024;
    const std::int64_t ahead =
        count == 1 ? row_step.input
                   : (1 + kInputBytesAhead / (std::abs(step.input) + 1)) * step.input;
    // If windows overlap vertically, the previous row of windows has already brought the top taps
    // into the cache. The loop below then prefetches only taps 4, 5, 7 and 8 of 9, which are the
    // lower right 2 x 2 of a 3 x 3 window. With Ties::last the taps are listed in reverse, so those
    // numbers do not apply, and all are prefetched.
    const bool is_top_fresh = job.axes[kY].stride >= job.axes[kY].span() || job.ties == Ties::last;
    const std::byte* const input = job.input.data();
    const Writer<Lane, kIndices, false> writer(job, 0,
                                               {kValueBytesAhead, kResultsAhead * index_width});
    for (std::int64_t row = 0; row < box.planes * rows; ++row) {
      core::Offsets at = run.first;
      at.add(job.loops.others[0].step, row / rows);
      at.add(row_step, row % rows);
      for (std::int64_t left = count; left > 0; --left, at.add(step, 1)) {
        for (std::int64_t next = 0; next < last + kLanes<Lane>; next += kLanes<Lane>) {
          const std::int64_t channel = std::min(next, last);
          const std::byte* from = opaque(input, at.input + channel * kWidth<Lane>);
          if (kVectorBytes<Lane> == kCacheLine || (next & kLanes<Lane>) == 0) {
            const std::byte* coming = opaque(from, ahead);
#pragma GCC unroll 9
            for (std::size_t t = 0; t < kTaps; ++t) {
              if (kTaps < 9 || (t > 3 && t != 6) || is_top_fresh) prefetch(coming, offsets[t]);
            }
          }
          std::array<Lanes, kTaps> taps;
#pragma GCC unroll 9
          for (std::size_t t = 0; t < kTaps; ++t) taps[t] = load_vector<Lane>(from + offsets[t]);
          Lanes position = positions[0];
          const Lanes values = picker.pick(taps, positions, position);
          writer.write(
              values, position, at.ordinal,
              {at.output[0] + channel * kWidth<Lane>, at.output[1] + channel * index_width});
        }
      }
    }
    return picker.holds(*job.key);
  }
};

}  // namespace argpeak::cpu::HWY_NAMESPACE::unrolled
HWY_AFTER_NAMESPACE();
#endif

#endif
