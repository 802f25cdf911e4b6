#include "cpu/pool/tile/tile_shape.h"

#include <cmath>

#include "cpu/pool/tile/fold.h"

namespace argpeak::cpu {
namespace {

std::int64_t halo(const core::WindowAxis& axis) {
  return axis.is_adaptive ? 0 : (axis.span() - 1) / axis.stride;
}

/// The fewest windows in a tile that are worth its halo.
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
  // Sparse taps and windows that are mostly padding go faster element by element.
  constexpr double kSlotsPerElement = 8;
  return !job.has_gaps && position < 0x1p60 &&
         touched <= kSlotsPerElement * useful * job.window_elements();
}

bool TileShape::doubles(std::size_t axis, std::int64_t kernel, std::int64_t stride) const {
  // Along a row, a stride past 2 saves no work: every place is folded, and a few are picked.
  const bool saves = axis != kX || !is_along_rows || (stride == 2 && size.channels == 1);
  return !axes[axis].is_adaptive && kernel / (saves ? stride : 1) > 11;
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

/// Compares the costs for each window, in taps of scratch memory.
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
  // Bytes of the input. Scratch memory should stay in the first-level cache; without any, a tile
  // only bounds what is prefetched, and what a NaN has done again.
  constexpr double kScratchBytes = 14 * 1024;
  constexpr double kDirectBytes = 64 * 1024;
  constexpr std::int64_t kLongestPixel = 2048;
  constexpr double kShortestRow = 2048;
  const std::int64_t x_stride = axes[kX].stride;
  size.channels =
      is_along_rows ? pixel
                    : std::min(pixel, core::round_up(core::even_piece(pixel, kLongestPixel / width),
                                                     lanes()));
  // Under a large window, the smallest tile is large too, so it takes fewer channels.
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
    // Whole groups of rows, and whole vectors along them.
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
