#include "cpu/pool/tile/tile_shape.h"

#include <cmath>

#include "cpu/pool/tile/fold.h"

namespace argpeak::cpu {
namespace {

/// Returns how many earlier windows overlap a window. A tile reads their elements again at its
/// edge.
std::int64_t halo(const core::WindowAxis& axis) {
  return axis.is_adaptive ? 0 : (axis.span() - 1) / axis.stride;
}

/// Returns the fewest windows that a tile should have along an axis, so that it is not mostly halo.
std::int64_t least_side(const core::WindowAxis& axis) {
  constexpr std::int64_t kEnough = 32;
  return halo(axis) < kEnough / 4 ? std::max<std::int64_t>(4 * halo(axis), 1)
                                  : std::max(kEnough, halo(axis));
}

/// The elements that this many windows span, padding included.
double spanned(const core::WindowAxis& axis, std::int64_t windows) {
  return static_cast<double>(windows - 1) * static_cast<double>(axis.stride) +
         static_cast<double>(axis.span());
}

}  // namespace

TileShape::TileShape(const PoolJob& job, const Spatial<core::SpatialAxis>& own_axes,
                     bool joins_pixels, std::int64_t pixel)
    : axes(own_axes),
      target(job.target),
      is_along_rows(joins_pixels),
      prefers_last(job.ties == Ties::last),
      with_indices(job.index_width() != 0),
      channel_weight(job.loops.channels.step.ordinal),
      plane_weight(job.loops.others[0].step.ordinal),
      width(job.input.width) {
  choose_passes(job, pixel);
  choose_size(job, pixel);
  const double along_row = is_along_rows ? static_cast<double>(size.sides[kX] - 1) *
                                               static_cast<double>(axes[kX].stride) *
                                               static_cast<double>(axes[kX].origin_weight)
                                         : 0;
  widen_for(window_span() + along_row +
            static_cast<double>(size.channels - 1) * static_cast<double>(std::abs(channel_weight)));
}

bool TileShape::is_worthwhile(const PoolJob& job) {
  double touched = 1;
  double useful = 1;
  double position = 0;
  for (std::size_t i = 0; i < job.axes.size(); ++i) {
    const core::SpatialAxis& axis = job.axes[i];
    const std::int64_t windows = job.windows[i].size();
    const auto span = static_cast<double>(axis.span());
    touched *=
        static_cast<double>(windows - 1) * std::min(static_cast<double>(axis.stride), span) + span;
    useful *= static_cast<double>(windows);
    position += span * static_cast<double>(axis.origin_weight + axis.tap_weight);
  }
  // A tile works on every slot that its windows span. With more than this many for each element
  // that counts, as for sparse taps or much padding, a scalar loop is faster.
  constexpr double kSlotsPerElement = 8;
  return !job.has_gaps && position < 0x1p60 &&
         touched <= kSlotsPerElement * useful * job.window_elements();
}

bool TileShape::doubles(std::size_t axis, std::int64_t kernel, std::int64_t stride) const {
  // A stride normally divides the cost of going tap by tap. Along a row it does so only at stride 2
  // with one channel. Otherwise every position is pooled, and the windows are picked afterwards.
  const bool saves = axis != kX || !is_along_rows || (stride == 2 && size.channels == 1);
  // Up to this many taps for each element are cheaper than the extra passes of doubling.
  constexpr std::int64_t kMostTapsInTurn = 11;
  return !axes[axis].is_adaptive && kernel / (saves ? stride : 1) > kMostTapsInTurn;
}

double TileShape::window_span() const {
  double position = 0;
  for (const core::SpatialAxis& axis : axes)
    position += static_cast<double>(axis.kernel - 1) * static_cast<double>(axis.tap_step());
  return position;
}

void TileShape::widen_for(double position) {
  while (width < 8 && position >= std::ldexp(1, static_cast<int>(8 * width))) width *= 2;
}

/// Decides for height and depth whether each starts a new pass. It compares the cost of one window
/// either way, in units of one tap loaded from scratch memory.
void TileShape::choose_passes(const PoolJob& job, std::int64_t pixel) {
  const bool is_strided_row = is_along_rows && axes[kX].stride > 1;
  const bool is_rotated = job.key->kind == core::KeyKind::floating && job.input.width <= 2;
  double each_tap = 1;
  if (is_strided_row)
    each_tap = pixel == 1 && axes[kX].stride == 2 ? 1.6 : static_cast<double>(axes[kX].stride);
  if (is_rotated && !job.key->zeros_tie) each_tap *= 2.5;
  // A pass of its own costs a store, and positions to load and add.
  const double overhead = with_indices ? 2.5 : 2;
  double pass = static_cast<double>(axes[kX].kernel) * each_tap;
  for (const std::size_t i : {kY, kZ}) {
    const auto kernel = static_cast<double>(axes[i].kernel);
    const double apart =
        (pass + overhead) * std::min(static_cast<double>(axes[i].stride), kernel) + kernel;
    constexpr double kMostTaps = 256;
    starts_pass[i] = kernel > 1 && (apart < pass * kernel || pass * kernel > kMostTaps);
    pass = starts_pass[i] ? kernel : pass * kernel;
  }
}

void TileShape::choose_size(const PoolJob& job, std::int64_t pixel) {
  // A tile's budget, in bytes of input. If its passes use scratch memory, that should stay in the
  // first-level cache. If not, the size only limits how far ahead to prefetch, and how much is done
  // again after a NaN.
  constexpr double kScratchBytes = 14 * 1024;
  constexpr double kDirectBytes = 64 * 1024;
  constexpr std::int64_t kLongestPixel = 2048;
  constexpr double kShortestRow = 2048;
  const std::int64_t x_stride = axes[kX].stride;
  size.channels =
      is_along_rows ? pixel
                    : std::min(pixel, core::round_up(core::even_piece(pixel, kLongestPixel / width),
                                                     lanes()));
  // A large window makes even the smallest tile large, so such a tile takes fewer channels.
  constexpr double kLargestTileBytes = 1 << 20;
  double least_pixels = 1;
  for (const core::SpatialAxis& axis : axes)
    least_pixels *= spanned(axis, std::min(least_side(axis), axis.outputs));
  while (!is_along_rows && size.channels > lanes() &&
         least_pixels * static_cast<double>(size.channels * width) > kLargestTileBytes)
    size.channels = core::round_up(size.channels / 2, lanes());
  const bool has_scratch =
      starts_pass[kY] || starts_pass[kZ] || doubles(kX, axes[kX].kernel, x_stride);
  const double budget =
      has_scratch ? std::min(kScratchBytes * static_cast<double>(x_stride) / (with_indices ? 2 : 1),
                             kDirectBytes)
                  : kDirectBytes;

  const auto pixel_bytes = static_cast<double>(size.channels * width);
  for (std::size_t i = 0; i < axes.size(); ++i)
    size.sides[i] = std::min(job.windows[i].size(), axes[i].outputs);
  const auto bytes = [&] {
    double volume = pixel_bytes;
    for (std::size_t i = 0; i < axes.size(); ++i) volume *= spanned(axes[i], size.sides[i]);
    return volume;
  };
  bool is_whole = true;
  for (std::size_t i = 0; i < axes.size() && bytes() > budget; ++i) {
    const double room = spanned(axes[i], size.sides[i]) * budget / bytes();
    const double wanted = std::max(room - static_cast<double>(axes[i].span()),
                                   i == kX ? kShortestRow / pixel_bytes : 0);
    std::int64_t side =
        std::max(static_cast<std::int64_t>(wanted / static_cast<double>(axes[i].stride)) + 1,
                 least_side(axes[i]));
    // Round the side up to what the kernel takes at once: a vector's lanes, or kSideBySide vectors.
    const std::int64_t granule = i == kX ? (is_along_rows ? lanes() : kSideBySide)
                                 : i == kY && is_along_rows ? kSideBySide
                                                            : 1;
    side = core::even_piece(size.sides[i], side);
    if (side > 1 || spanned(axes[i], granule) < 2 * room) side = core::round_up(side, granule);
    is_whole = is_whole && side >= size.sides[i];
    size.sides[i] = std::min(side, size.sides[i]);
  }
  if (is_whole)
    size.planes =
        core::even_piece(job.loops.others[0].length, static_cast<std::int64_t>(budget / bytes()));
}

}  // namespace argpeak::cpu
