// The pixels method of unpooling, for a result whose channels are adjacent in memory
// (channels-last). Unpooling puts each window's pooled value back at the element that the window's
// index names, and zeroes all other elements. A pixel is all the channels at one spatial point.
// Each lane (element) of a SIMD vector works on one channel.
//
// For each pixel of the result, the kernel looks at the windows that cover it, in C order, and
// takes the values whose index names this pixel. So each pixel is written once, and a bad index
// cannot cause a stray write, because no address depends on an index. The kernel also counts the
// matches. A valid index matches exactly one pixel, so if there are as many matches as indices, all
// the indices were valid.
//
// The plan keeps the names of the forward pooling: `plan.input` is the large result that is
// written, and `plan.outputs` are the values and indices that are read.
#include <atomic>
#include <cassert>

#include "core/half.h"
#include "cpu/keys/float_shortcut.h"
#include "cpu/pool/boxes.h"
#include "cpu/unpool/covers.h"
#include "cpu/unpool/unpool.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/unpool/pixels.cc"
#include <hwy/foreach_target.h>

#include "cpu/unpool/indices-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// The kernel that builds one row of the result. With kAdds, values that land on the same element
/// are added up, and otherwise the last one is kept. Lanes are 32 bits wide, and a 16-bit element
/// is loaded into the top half of its lane. That turns a bfloat16 into the float32 of the same
/// value, ready to be added.
template <typename Element, bool kAdds, typename Index>
class Gathering {
 public:
  /// Builds the row, and returns how many lanes held an index that matched its pixel.
  static std::int64_t run(const PixelRow& given) {
    assert(given.channels >= kCount);
    const PixelRow row = given;
    if (row.rows.empty() && row.pixel_stride == row.channels * kWidth<Element>) {
      std::fill_n(row.result, row.pixels * row.pixel_stride, std::byte{});
      return 0;
    }
    Int32s matches = splat<std::int32_t>(0);
    for (std::int64_t x = 0; x < row.pixels; ++x) {
      const std::span<const Covers::Window> columns = row.columns.of(x);
      std::byte* pixel = row.result + x * row.pixel_stride;
      std::int64_t channel = 0;
      for (; channel + 4 * kCount <= row.channels; channel += 4 * kCount)
        gather<4>(row, columns, channel, pixel, matches);
      for (; channel < row.channels; channel += kCount)
        gather<1>(row, columns, std::min(channel, row.channels - kCount), pixel, matches);
    }
    return hn::GetLane(hn::SumOfLanes(Tag<std::int32_t>(), matches));
  }

 private:
  static constexpr std::int64_t kCount = kLanes<std::int32_t>;
  /// How far ahead of its stores the kernel prefetches the result, so that the memory arrives in
  /// time.
  static constexpr std::int64_t kResultBytesAhead = 2048;
  using Words = Tag<std::uint32_t>;
  using Elements = hn::Rebind<Element, Words>;

  template <std::int64_t kVectors>
  static HWY_INLINE void gather(const PixelRow& row, std::span<const Covers::Window> columns,
                                std::int64_t channel, std::byte* pixel, Int32s& matches) {
    const Tag<std::int32_t> d;
    const Tag<float> f;
    std::array<Int32s, kVectors> taken;
    taken.fill(hn::Zero(d));
    for (const Covers::Window& y : row.rows) {
      for (const Covers::Window& x : columns) {
        const Int32s own = splat<std::int32_t>(y.index + x.index);
        const std::byte* values = row.values + y.values + x.values + channel * kWidth<Element>;
        const std::byte* indices = row.indices + y.indices + x.indices + channel * kWidth<Index>;
#pragma GCC unroll 4
        for (std::int64_t i = 0; i < kVectors; ++i) {
          const auto is_own =
              hn::Eq(load_indices<Index>(indices + i * kCount * kWidth<Index>), own);
          const Int32s value = load(values + i * kCount * kWidth<Element>);
          taken[i] =
              kAdds ? hn::BitCast(d, hn::Add(hn::BitCast(f, taken[i]),
                                             hn::BitCast(f, hn::IfThenElseZero(is_own, value))))
                    : hn::IfThenElse(is_own, value, taken[i]);
          // VecFromMask() gives -1 in each lane that matched, so the subtraction adds 1 to that
          // lane's count.
          matches = hn::Sub(matches, hn::VecFromMask(d, is_own));
        }
      }
    }
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < kVectors; ++i) {
      std::byte* to = pixel + (channel + i * kCount) * kWidth<Element>;
      if (i * kCount * kWidth<Element> % kCacheLine == 0) prefetch(to, kResultBytesAhead);
      store(hn::BitCast(Words(), taken[i]), to);
    }
  }

  static HWY_INLINE Int32s load(const std::byte* address) {
    if constexpr (sizeof(Element) == 4) {
      return load_vector<std::int32_t>(address);
    } else {
      return hn::ShiftLeft<16>(hn::PromoteTo(Tag<std::int32_t>(), load_as(Elements(), address)));
    }
  }

  /// Stores a vector of results. A float32 sum is rounded to bfloat16 just as core::BFloat16 does
  /// it: to the nearest value, with ties to even, and with every NaN replaced by the standard one.
  /// Adding 0x7FFF, plus 1 if the top half is odd, carries into the top half exactly when the sum
  /// must round away from zero.
  static HWY_INLINE void store(hn::Vec<Words> bits, std::byte* address) {
    if constexpr (sizeof(Element) == 4) {
      store_as(Words(), bits, address);
    } else {
      if constexpr (kAdds) {
        const auto sum = hn::BitCast(Tag<float>(), bits);
        const auto is_odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(Words(), 1));
        bits = hn::IfThenElse(hn::RebindMask(Words(), hn::Eq(sum, sum)),
                              hn::Add(hn::Add(bits, hn::Set(Words(), 0x7FFF)), is_odd),
                              hn::Set(Words(), std::uint32_t{core::BFloat16::kNan} << 16));
      }
      const auto narrow = hn::BitCast(Tag<std::int32_t>(), hn::ShiftRight<16>(bits));
      store_as(Elements(), hn::DemoteTo(Elements(), narrow), address);
    }
  }
};

auto select_gathering(const core::UnpoolPlan& plan) {
  return core::with_width(plan.index_width(), [&](auto zero) {
    using Index = std::make_unsigned_t<decltype(zero)>;
    if (plan.overlap == core::Overlap::add)
      return plan.input.width == 4 ? Gathering<std::uint32_t, true, Index>::run
                                   : Gathering<std::uint16_t, true, Index>::run;
    return plan.input.width == 4 ? Gathering<std::uint32_t, false, Index>::run
                                 : Gathering<std::uint16_t, false, Index>::run;
  });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {
namespace {

/// This method accepts a job only if at most this many windows cover any pixel. That lets
/// PixelBuilder list a row's covering windows in an array of fixed size.
constexpr std::int64_t kMostCovers = 64;
/// The limit on a pixel's channels, which keeps a row's count of matches within 32 bits.
constexpr std::int64_t kMostChannels = 65536;

class PixelBuilder {
 public:
  PixelBuilder(const core::UnpoolPlan& plan, Target target, std::atomic<std::int64_t>& matches)
      : plan_(plan),
        gather_(ARGPEAK_DISPATCH(target, select_gathering)(plan)),
        all_matches_(matches) {}
  ~PixelBuilder() { all_matches_ += matches_; }
  PixelBuilder(const PixelBuilder&) = delete;
  PixelBuilder& operator=(const PixelBuilder&) = delete;

  void operator()(const Box& box) {
    const FloatUnit unit;
    for (std::size_t i = 0; i < covers_.size(); ++i) covers_[i].list(plan_.axes[i], box.ranges[i]);
    std::byte* corner = plan_.input.data() + box.first.input;
    for (std::size_t i = 0; i < covers_.size(); ++i)
      corner += box.ranges[i].begin * plan_.axes[i].input_stride;
    for (std::int64_t row = 0; row < box.ranges[kY].size(); ++row) {
      std::array<Covers::Window, kMostCovers> rows;
      std::size_t count = 0;
      for (const Covers::Window& z : covers_[kZ].of(0)) {
        for (const Covers::Window& y : covers_[kY].of(row))
          rows[count++] = {z.values + y.values, z.indices + y.indices,
                           box.first.ordinal + z.index + y.index};
      }
      matches_ += gather_({plan_.outputs[0].data() + box.first.output[0],
                           plan_.outputs[1].data() + box.first.output[1],
                           {rows.data(), count},
                           covers_[kX],
                           box.channels,
                           box.ranges[kX].size(),
                           plan_.axes[kX].input_stride,
                           corner + row * plan_.axes[kY].input_stride});
    }
  }

 private:
  const core::UnpoolPlan plan_;
  std::int64_t (*gather_)(const PixelRow& row);
  std::atomic<std::int64_t>& all_matches_;
  std::int64_t matches_ = 0;
  Spatial<Covers> covers_;
};

}  // namespace

bool pixels_accept(const core::UnpoolPlan& plan, Target target) {
  const auto [channels, step] = Planes(plan).channels;
  const std::int64_t width = plan.input.width;
  std::int64_t covers = 1;
  for (const core::SpatialAxis& axis : plan.axes)
    covers *= std::min(Covers::most(axis), kMostCovers + 1);
  const bool has_kernel = (width == 4 || width == 2) && (plan.overlap != core::Overlap::add ||
                                                         plan.input.dtype != DType::float16);
  return plan.input.handle != nullptr && has_kernel && covers <= kMostCovers &&
         plan.largest_index < std::int64_t{1} << 30 && channels >= vector_lanes(target, 4) &&
         channels <= kMostChannels && step.input == width && step.output[0] == width &&
         step.output[1] == plan.index_width() && step.ordinal == 0;
}

bool unpool_by_pixels(const core::UnpoolPlan& plan, Target target) {
  // Threads take boxes of the result that are at most kLongestRow pixels wide, which keeps the
  // lists of covering windows small. A box has as many rows as fit in about kBoxElements elements.
  constexpr std::int64_t kLongestRow = 512;
  constexpr std::int64_t kBoxElements = 32768;
  const Planes planes(plan);
  const std::int64_t channels = planes.channels.length;
  const std::int64_t across = core::even_piece(plan.axes[kX].length, kLongestRow);
  const BoxSize size{
      {1, core::even_piece(plan.axes[kY].length, kBoxElements / (across * channels)), across},
      channels};
  std::atomic<std::int64_t> matches{0};
  Boxes(plan.origin, planes, all_elements(plan), size).share_among(unpool_workers(plan), [&] {
    return PixelBuilder(plan, target, matches);
  });
  // If the channels are not a whole number of vectors, the last vector is moved back to overlap the
  // one before it, and the matches in the overlap are counted twice. So the expected number of
  // matches is worked out with the channels rounded up to whole vectors.
  std::int64_t lanes =
      core::round_up(channels, vector_lanes(target, 4)) * core::iteration_count(planes.others);
  for (const core::SpatialAxis& axis : plan.axes) lanes *= axis.outputs;
  return matches == lanes;
}

}  // namespace argpeak::cpu
#endif
