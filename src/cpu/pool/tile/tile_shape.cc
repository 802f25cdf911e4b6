// Chooses the size of a pooling job's tiles, and the passes that pool each tile, from rough
// estimates of cost. A tile is a block of neighbouring windows that one thread pools at a time. A
// pass pools a tile along one or more axes, and every pass but the last writes its results to
// scratch memory.
//
// A tap is one element of a window. A lane is one element of a SIMD vector. A pixel is all the
// channels at one spatial point. A tile's halo is the input at its edge that the neighbouring tile
// reads too, because their windows overlap.
#include "cpu/pool/tile/tile_shape.h"

#include <cmath>

#include "cpu/pool/tile/fold.h"

namespace argpeak::cpu {
namespace {

/// Returns the size of the halo along an axis, counted in windows: the number of earlier windows
/// that overlap any one window.
std::int64_t halo(const core::WindowAxis& axis) {
  return axis.is_adaptive ? 0 : (axis.span() - 1) / axis.stride;
}

/// Returns the fewest windows that a tile should have along an axis, so that the halo, which is
/// read twice, is not most of the tile.
std::int64_t least_side(const core::WindowAxis& axis) {
  // A tile is kHalosInTile times as long as its halo, until that reaches kEnough windows. Beyond
  // that it only has to be as long as the halo, so that large windows do not make huge tiles.
  constexpr std::int64_t kHalosInTile = 4;
  constexpr std::int64_t kEnough = 32;
  return halo(axis) < kEnough / kHalosInTile ? std::max<std::int64_t>(kHalosInTile * halo(axis), 1)
                                             : std::max(kEnough, halo(axis));
}

/// Returns the distance from the first to the last element of this many consecutive windows,
/// inclusive. Padding counts as elements.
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
  // The tile kernels spend time on every position (slot) that the windows span, including padding
  // and the gaps between dilated taps. If there are more than this many slots for each real element
  // that a window compares, the scalar method in elements.cc is faster.
  constexpr double kSlotsPerElement = 8;
  // Differences between indices are added up in 64 bits. This limit keeps them clear of overflow.
  constexpr double kLargestPosition = 0x1p60;
  return !job.has_gaps && position < kLargestPosition &&
         touched <= kSlotsPerElement * useful * job.window_elements();
}

bool TileShape::doubles(std::size_t axis, std::int64_t kernel, std::int64_t stride) const {
  // Going tap by tap normally costs kernel / stride comparisons for each input element, because
  // only the real windows are pooled. Vectors that run along a row get that saving only at stride 2
  // with one channel. In the other cases they pool a window at every column and discard the
  // unwanted results, which costs `kernel` comparisons for each element.
  const bool saves = axis != kX || !is_along_rows || (stride == 2 && size.channels == 1);
  // With up to this many comparisons for each input element, going tap by tap is cheaper than
  // doubling, which takes several passes that find the best of ever longer runs of elements.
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

/// Decides, for the height and then the depth, whether the axis gets a new pass or joins the pass
/// of the axes inside it. It estimates the cost of one window both ways: `apart` for a new pass,
/// and `pass * kernel` for a joint one. The unit of cost is one tap loaded from scratch memory.
void TileShape::choose_passes(const PoolJob& job, std::int64_t pixel) {
  const bool is_strided_row = is_along_rows && axes[kX].stride > 1;
  const bool is_rotated = job.key->kind == core::KeyKind::floating && job.input.width <= 2;
  // At stride 2 with one channel, a tap takes two loads and a shuffle rather than one load.
  constexpr double kStrideTwoTapCost = 1.6;
  // A 16-bit float must be converted to an integer key each time that it is loaded from the input,
  // whereas scratch memory holds it already converted, unless -0 and +0 must tie.
  constexpr double kHalfFloatTapCost = 2.5;
  double each_tap = 1;
  if (is_strided_row)
    each_tap = pixel == 1 && axes[kX].stride == 2 ? kStrideTwoTapCost
                                                  : static_cast<double>(axes[kX].stride);
  if (is_rotated && !job.key->zeros_tie) each_tap *= kHalfFloatTapCost;
  // An extra pass must store its results. With indices, it must also store where each result came
  // from, and the next pass must load and add that.
  constexpr double kPassCost = 2;
  constexpr double kPassCostWithIndices = 2.5;
  const double overhead = with_indices ? kPassCostWithIndices : kPassCost;
  double pass = static_cast<double>(axes[kX].kernel) * each_tap;
  for (const std::size_t i : {kY, kZ}) {
    const auto kernel = static_cast<double>(axes[i].kernel);
    const double apart =
        (pass + overhead) * std::min(static_cast<double>(axes[i].stride), kernel) + kernel;
    // A joint pass lists every tap of its window. Above this cost it is split in any case, which
    // keeps that list short.
    constexpr double kMostTaps = 256;
    starts_pass[i] = kernel > 1 && (apart < pass * kernel || pass * kernel > kMostTaps);
    pass = starts_pass[i] ? kernel : pass * kernel;
  }
}

void TileShape::choose_size(const PoolJob& job, std::int64_t pixel) {
  // These are the budgets for the size of a tile's input. If the tile's passes use scratch memory,
  // the budget is based on kScratchBytes, so that the scratch memory stays in the first-level
  // cache. A single pass needs no scratch memory, and gets kDirectBytes. That size only limits how
  // far ahead the kernel prefetches, and how much work is repeated if a NaN turns up.
  constexpr double kScratchBytes = 14 * 1024;
  constexpr double kDirectBytes = 64 * 1024;
  // A tile takes at most about this many bytes of each pixel's channels, which leaves room in the
  // budget for several pixels.
  constexpr std::int64_t kLongestPixel = 2048;
  // Rows are not cut into pieces much shorter than this many bytes, so that memory is read in long
  // runs.
  constexpr double kShortestRow = 2048;
  const std::int64_t x_stride = axes[kX].stride;
  size.channels =
      is_along_rows ? pixel
                    : std::min(pixel, core::round_up(core::even_piece(pixel, kLongestPixel / width),
                                                     lanes()));
  // With large windows, even a tile of the fewest windows spans many pixels. Halve its channels
  // until it fits this many bytes, or has only one vector of channels left.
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
    // `granule` is the number of windows along this axis that the kernel handles at once: one for
    // each lane of a vector, or one for each of the kSideBySide vectors that it interleaves. The
    // side is rounded up to a multiple of that, so that none of the kernel's work is wasted.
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
