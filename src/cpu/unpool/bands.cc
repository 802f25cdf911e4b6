// The bands method of unpooling, for a result that has no gaps in memory. Unpooling puts each
// window's pooled value back at the element that the window's index names, and zeroes all other
// elements. The result is built one band at a time. A band is a contiguous part of the result that
// one thread builds: either some whole planes (images), or a part of one plane along its outermost
// axis.
//
// The windows that cover a band are taken in C order, in chunks of a few hundred. A SIMD kernel
// validates a chunk's indices and turns each into a place, which is an element's number within the
// band. A second kernel then puts the values at those places. Each part of the band is zeroed only
// when the first chunk reaches it, so it is still in the cache when its values arrive.
//
// A tap is one position within a window, so a 3 x 3 window has 9 taps. The plan keeps the names of
// the forward pooling: `plan.input` is the large result that is written, and `plan.outputs` are the
// values and indices that are read.
#include <atomic>
#include <bit>
#include <cassert>
#include <utility>

#include "cpu/keys/float_shortcut.h"
#include "cpu/pool/area.h"
#include "cpu/simd/scratch.h"
#include "cpu/unpool/band_kernels.h"
#include "cpu/unpool/unpool.h"

namespace argpeak::cpu {
namespace {

/// The most windows in a chunk, which sets the size of the array of places.
constexpr std::int64_t kChunkWindows = 640;
/// The limit on a chunk's windows is never lowered below this, so that the fixed cost of starting a
/// chunk stays a small share of the work.
constexpr double kFewestChunkWindows = 256;
/// The part of the result that a chunk zeroes should be no larger than this, so that it is still in
/// the first-level cache when the values arrive.
constexpr double kChunkResultBytes = 24 * 1024;
/// These three are sizes of bands, in elements. Gradients of 16-bit floats with overlapping windows
/// (is_rounded()) are summed as float32 in scratch memory. Their bands aim for kRoundedBand, so
/// that the scratch memory fits the second-level cache, and the job is not accepted if a band would
/// exceed kLargestRoundedBand. All other results are built where they lie, in bands that aim for
/// kPlainBand.
constexpr std::int64_t kRoundedBand = 32768;
constexpr std::int64_t kLargestRoundedBand = std::int64_t{1} << 21;
constexpr std::int64_t kPlainBand = std::int64_t{1} << 22;

std::size_t outermost(const core::UnpoolPlan& plan) {
  return plan.axes[kZ].length > 1 ? kZ : plan.axes[kY].length > 1 ? kY : kX;
}

BoxSize band_size(const core::UnpoolPlan& plan, const Planes& planes, int workers) {
  BoxSize size{{plan.axes[kZ].length, plan.axes[kY].length, plan.axes[kX].length},
               planes.channels.length};
  const std::int64_t plane = size.sides[kZ] * size.sides[kY] * size.sides[kX] * size.channels;
  const std::int64_t count = core::iteration_count(planes.others);
  const core::SpatialAxis& axis = plan.axes[outermost(plan)];
  const std::int64_t wanted =
      std::min(is_rounded(plan) ? kRoundedBand : kPlainBand,
               core::divide_up(plane * count, workers > 1 ? 2 * workers : 1));
  // A window that straddles two bands is processed for both. To keep that repeated work small, a
  // band's thickness in elements may always reach this many times the number of windows that
  // straddle one boundary.
  constexpr std::int64_t kThicknessPerSharedWindow = 8;
  const std::int64_t thinnest = axis.is_adaptive ? 1
                                                 : std::min(axis.span() - 1, axis.length) /
                                                       axis.stride * kThicknessPerSharedWindow;
  size.sides[outermost(plan)] =
      core::even_piece(axis.length, std::max(wanted / (plane / axis.length), thinnest));
  if (wanted > plane) size.planes = core::even_piece(planes.others[0].length, wanted / plane);
  return size;
}

BoxSize chunk_size(const core::UnpoolPlan& plan, const Planes& planes) {
  const double fitting = kChunkResultBytes /
                         (is_rounded(plan) ? 4 : static_cast<double>(plan.input.width)) *
                         count_of(plan, all_windows(plan)) / count_of(plan, all_elements(plan));
  const auto windows =
      static_cast<std::int64_t>(std::clamp<double>(fitting, kFewestChunkWindows, kChunkWindows));
  BoxSize size{{1, 1, 1}, core::even_piece(planes.channels.length, windows)};
  std::int64_t room = windows / size.channels;
  for (const std::size_t i : {kX, kY, kZ}) {
    size.sides[i] = core::even_piece(plan.axes[i].outputs, room);
    room = size.sides[i] < plan.axes[i].outputs ? 1 : room / size.sides[i];
  }
  size.planes = room;
  return size;
}

class BandBuilder {
 public:
  BandBuilder(const core::UnpoolPlan& plan, bool writes, std::atomic<bool>& has_bad_index)
      : plan_(plan),
        planes_(plan),
        chunk_size_(chunk_size(plan, planes_)),
        kernels_(unpool_kernels(target_, plan)),
        sum_width_(is_rounded(plan) ? 4 : plan.input.width),
        writes_(writes),
        has_bad_index_(has_bad_index) {
    const bool has_missing = plan.missing_index != -1 ||
                             core::is_signed_integer(plan.outputs[1].dtype) ||
                             plan.index_width() >= 4;
    missing_ =
        has_missing ? static_cast<std::int32_t>(core::all_ones(plan.index_width())) : INT32_MAX;
  }

  void operator()(const Box& band) {
    const FloatUnit unit;
    const std::size_t cut = outermost(plan_);
    const core::SpatialAxis& axis = plan_.axes[cut];
    // Find the windows that cover this band. A window that lies wholly in the padding covers no
    // band, but its index must still be validated. So a plane's first band also takes all the
    // windows before it, and its last band all those after it.
    Spatial<Range> windows = all_windows(plan_);
    const Range covering = axis.outputs_over(band.ranges[cut]);
    if (band.ranges[cut].begin > 0) windows[cut].begin = covering.begin;
    if (band.ranges[cut].end < axis.length) windows[cut].end = covering.end;

    start_ = band.first.input + band.ranges[cut].begin * axis.input_stride;
    size_ = volume_of(sides_of(band, band.ranges));
    zeroed_ = 0;
    if (writes_)
      sums_ = kernels_.round != nullptr ? scratch_.at_least(size_ * sum_width_)
                                        : plan_.input.data() + start_;
    Planes own = planes_;
    own.others = {};
    own.others.push_back({band.planes, planes_.others[0].step});
    if (windows[cut].size() > 0) {
      const Boxes chunks(band.first, own, windows, chunk_size_);
      chunks.for_each({0, chunks.count()}, [&](const Box& chunk) { add(chunk); });
    }
    if (!writes_) return;
    const std::span<std::byte> rest = claim_up_to(size_);
    std::fill(rest.begin(), rest.end(), std::byte{});
    if (kernels_.round != nullptr) kernels_.round(sums_, size_, plan_.input.data() + start_);
  }

 private:
  struct Table {
    Locating locating;
    /// The length of the stretch of the result that the chunk's windows span, in elements, from the
    /// first that they cover to the last.
    std::int64_t reach;
    Arena arena;
  };

  std::int64_t in_elements(std::int64_t bytes) const {
    return bytes >> std::countr_zero(static_cast<unsigned>(plan_.input.width));
  }

  /// Returns the part of the band before element `end` that has not been zeroed yet, and records it
  /// as zeroed. The caller must then zero it.
  std::span<std::byte> claim_up_to(std::int64_t end) {
    const std::int64_t begin = std::exchange(zeroed_, std::clamp(end, zeroed_, size_));
    return {sums_ + begin * sum_width_, sums_ + zeroed_ * sum_width_};
  }

  /// Returns the address of a chunk's values (`buffer` = 1) or indices (`buffer` = 2) as one array
  /// with no gaps. If they have gaps in the caller's tensor, they are first copied to scratch
  /// memory.
  const std::byte* adjacent(std::size_t buffer, const core::Offsets& corner, const Sides& sides) {
    const Area area = Area::in(plan_, planes_, buffer, corner);
    if (area.is_dense(sides, sides.size())) return area.data;
    const Area staged =
        Area::dense(staged_[buffer - 1].at_least(volume_of(sides) * area.width), sides, area.width);
    copy_area(target_, area, staged, sides);
    return staged.data;
  }

  void add(const Box& box) {
    const Spatial<Range> reach = reach_of(plan_.axes, box.ranges);
    const core::Offsets corner = at_corner(plan_, box, reach);
    const Sides sides = sides_of(box, box.ranges);
    const Table& table = tables_.find(plan_.axes, box, 0, [&] { return table_for(box, reach); });
    const std::int64_t place = in_elements(corner.input - start_);
    const Chunk chunk{adjacent(2, corner, sides),
                      missing_,
                      static_cast<std::int32_t>(corner.ordinal),
                      static_cast<std::int32_t>(place),
                      static_cast<std::int32_t>(size_),
                      claim_up_to(writes_ ? place + table.reach : 0)};
    const Located located =
        kernels_.locate(table.locating, chunk, writes_ ? places_.data() : nullptr);
    if (located.has_bad_index) has_bad_index_ = true;
    if (!writes_) return;
    kernels_.scatter({adjacent(1, corner, sides), places_.data(), table.locating.count,
                      located.skips_any, sums_, chunk.indices, plan_.index_width()});
  }

  /// Builds the table that the locate() kernel needs. For each window of the chunk, it holds the
  /// index and the place of the window's first tap inside the input, and the number of such taps
  /// along each axis. Indices and places are counted from the chunk's corner, so the table serves
  /// every chunk of the same shape.
  Table table_for(const Box& box, const Spatial<Range>& reach) const {
    struct Start {
      std::int64_t index;
      std::int64_t place;
      float count;
    };
    Table table{};
    const std::int64_t count = volume_of(sides_of(box, box.ranges));
    const std::int64_t room = count + kMaxVectorBytes;
    const auto new_list = [&](auto zero) {
      const auto list = table.arena.aligned_list<decltype(zero)>(room);
      std::fill(list.begin() + count, list.end(), zero);
      return list.data();
    };
    std::int32_t* indices = new_list(std::int32_t{});
    std::int32_t* places = new_list(std::int32_t{});
    table.locating = {{}, 0, indices, places, count};
    table.reach =
        in_elements((box.planes - 1) * planes_.others[0].step.input) + planes_.channels.length;

    Spatial<std::span<Start>> starts;
    Spatial<float*> counts{};
    for (std::size_t i = 0; i < starts.size(); ++i) {
      const core::SpatialAxis& axis = plan_.axes[i];
      const std::int64_t step = in_elements(axis.input_stride);
      table.reach += std::max<std::int64_t>(reach[i].size() - 1, 0) * step;
      starts[i] = table.arena.list<Start>(box.ranges[i].size());
      for (std::int64_t n = 0; n < box.ranges[i].size(); ++n) {
        const core::Taps taps = axis.taps(box.ranges[i].begin + n);
        const std::int64_t slot =
            taps.empty() ? 0 : taps.origin + taps.begin * axis.dilation - reach[i].begin;
        starts[i][n] = {slot * axis.origin_weight + taps.begin * axis.tap_weight, slot * step,
                        static_cast<float>(taps.count())};
      }
      if (axis.kernel == 1 && (i != kX || table.locating.axis_count > 0)) continue;
      counts[i] = new_list(float{});
      table.locating.axes[table.locating.axis_count++] = {
          static_cast<float>(axis.kernel == 1 ? 1 : axis.tap_step()),
          static_cast<float>(axis.dilation * step), counts[i]};
    }

    // Fill in the entries of one row of windows, using only their horizontal offsets. copy_row()
    // then makes every row from that one, by adding the offsets of the row's plane, depth and
    // height.
    const std::int64_t row = std::ssize(starts[kX]) * box.channels;
    const std::span<float> row_counts = table.arena.list<float>(row);
    for (std::int64_t c = 0; c < box.channels; ++c) {
      std::int64_t at = c;
      for (const Start& x : starts[kX]) {
        indices[at] = static_cast<std::int32_t>(x.index + c * planes_.channels.step.ordinal);
        places[at] = static_cast<std::int32_t>(x.place + c);
        row_counts[at] = x.count;
        at += box.channels;
      }
    }
    const auto copy_row = [&](std::int64_t at, std::int64_t p, const Start& z, const Start& y) {
      const core::Offsets& plane = planes_.others[0].step;
      const auto index = static_cast<std::int32_t>(p * plane.ordinal + z.index + y.index);
      const auto place =
          static_cast<std::int32_t>(p * in_elements(plane.input) + z.place + y.place);
      std::transform(indices, indices + row, indices + at, [&](auto own) { return own + index; });
      std::transform(places, places + row, places + at, [&](auto own) { return own + place; });
      const bool is_empty = std::min(z.count, y.count) <= 0;
      for (const std::size_t i : {kZ, kY, kX}) {
        if (counts[i] == nullptr) continue;
        const float own = i == kZ ? z.count : y.count;
        std::transform(row_counts.begin(), row_counts.end(), counts[i] + at, [&](float across) {
          return is_empty || across <= 0 ? 0 : i == kX ? across : own;
        });
      }
    };
    // The row that serves as the pattern lies where the table's first row belongs. So the rows are
    // filled from last to first, and the pattern is overwritten only after all the others are made.
    std::int64_t at = count;
    for (std::int64_t p = box.planes; p-- > 0;) {
      for (auto z = starts[kZ].rbegin(); z != starts[kZ].rend(); ++z) {
        for (auto y = starts[kY].rbegin(); y != starts[kY].rend(); ++y) {
          at -= row;
          copy_row(at, p, *z, *y);
        }
      }
    }
    return table;
  }

  const core::UnpoolPlan plan_;
  Planes planes_;
  Target target_ = active_target();
  BoxSize chunk_size_;
  UnpoolKernels kernels_;
  std::int64_t sum_width_;
  bool writes_;
  std::atomic<bool>& has_bad_index_;
  std::int32_t missing_;
  ByShape<Table> tables_;
  GrowingScratch scratch_;
  std::array<GrowingScratch, 2> staged_;
  alignas(kCacheLine) std::array<std::int32_t, kChunkWindows + kMaxVectorBytes> places_;

  // These describe the band that is being built. `start_` is its offset in the result, in bytes.
  // `size_` is its number of elements, of which the first `zeroed_` have been zeroed. `sums_` is
  // where the values are put: in the result itself, or in scratch memory if they must be rounded.
  std::int64_t start_ = 0;
  std::int64_t size_ = 0;
  std::int64_t zeroed_ = 0;
  std::byte* sums_ = nullptr;
};

/// Writes the result if `writes` is true, and otherwise only validates the indices. Returns false
/// if any index is neither -1 nor that of an element of its own window.
bool run_bands(const core::UnpoolPlan& plan, bool writes) {
  assert(bands_accept(plan));
  const Planes planes(plan);
  const int workers = unpool_workers(plan);
  std::atomic<bool> has_bad_index{false};
  Boxes(plan.origin, planes, all_elements(plan), band_size(plan, planes, workers))
      .share_among(workers, [&] { return BandBuilder(plan, writes, has_bad_index); });
  return !has_bad_index;
}

}  // namespace

bool bands_accept(const core::UnpoolPlan& plan) {
  if (plan.input.handle == nullptr || plan.largest_index >= std::int64_t{1} << 30) return false;
  const Planes planes(plan);
  const BoxSize size = band_size(plan, planes, 1);
  const Sides whole{plan.axes[kZ].length, plan.axes[kY].length, plan.axes[kX].length,
                    planes.others[0].length, planes.channels.length};
  // The kernel computes in float32 which tap of its window an index names, and how far that tap
  // lies from the window's first. `index_span` and `place_span` are the distances from a window's
  // first tap to its last, as indices and as elements. The arithmetic is exact only if they stay
  // below these limits.
  constexpr double kIndexSpanLimit = 0x1p21;
  constexpr double kPlaceSpanLimit = 0x1p23;
  double index_span = 0;
  double place_span = 0;
  for (const core::SpatialAxis& axis : plan.axes) {
    if (axis.dilation > axis.length) return false;
    index_span += static_cast<double>(axis.kernel - 1) * static_cast<double>(axis.tap_step());
    place_span += static_cast<double>(axis.span() - 1) * static_cast<double>(axis.input_stride) /
                  static_cast<double>(plan.input.width);
  }
  const std::int64_t band =
      size.sides[kZ] * size.sides[kY] * size.sides[kX] * size.channels * size.planes;
  // Places are signed 32-bit integers, and must also reach the windows that stick out of a band.
  constexpr std::int64_t kLargestPlainBand = std::int64_t{1} << 29;
  const std::int64_t largest_band = is_rounded(plan) ? kLargestRoundedBand : kLargestPlainBand;
  return Area::in(plan, planes, 0, plan.origin).is_dense(whole, whole.size()) &&
         index_span < kIndexSpanLimit && place_span < kPlaceSpanLimit && band <= largest_band;
}

bool check_in_bands(const core::UnpoolPlan& plan) { return run_bands(plan, false); }
bool unpool_in_bands(const core::UnpoolPlan& plan) { return run_bands(plan, true); }

}  // namespace argpeak::cpu
