// Chooses the size of the tiles that find_peaks searches. A tile is a block of the input that one
// thread converts to integer keys, together with a halo, which is a border of neighbouring elements
// that is read only for comparison. A tile should be small enough for the first-level cache, and
// large enough not to be mostly halo. The threads (workers) should also get equal numbers of tiles.
//
// A Plane (key_tile.h) has three spatial axes, of which axis 2 runs along a row, and a fourth axis
// for interleaved channels. A pixel is all of a tile's channels at one spatial point.
#include "cpu/peaks/tiling.h"

#include <algorithm>
#include <array>
#include <utility>

namespace argpeak::cpu {
namespace {

/// Whether the images that this loop steps through are interleaved in memory, as the channels of a
/// channels-last tensor are. That is so if the loop's step is smaller than that of every spatial
/// axis. One tile then holds several of those images, as its channels.
bool lies_inside(const core::Loop& loop, const core::PeakPlan& plan) {
  return loop.length > 1 && loop.step.input > 0 &&
         std::all_of(plan.plane.begin(), plan.plane.end(), [&](const core::PeakAxis& axis) {
           return axis.loop.length == 1 || loop.step.input < axis.loop.step.input;
         });
}

/// Cuts an axis into nearly equal tiles, which are at most `most` long.
void cut(PlaneAxis& axis, std::int64_t most) {
  axis.tile = core::even_piece(axis.loop.length, most);
}

void cut_tiles(Plane& plane) {
  // This many 32-bit keys fill one AVX-512 vector, or two AVX2 vectors. A tile takes at most 2 *
  // kLanes channels. If the channels need several tiles, a tile takes whole vectors of them.
  constexpr std::int64_t kLanes = 16;
  PlaneAxis& channels = plane[kChannels];
  cut(channels, 2 * kLanes);
  if (channels.tiles() > 1) channels.tile = core::round_up(channels.tile, kLanes);

  const std::int64_t halo = std::min(plane[2].radius, dense_reach(plane));
  const std::int64_t longest_row = KeyReader<std::int32_t>::kLongestRow - 2 * halo;
  if (is_signal(plane)) return cut(plane[2], longest_row);
  // A tile normally holds this many keys, which fit the first-level cache.
  constexpr std::int64_t kKeys = 6144;
  // With many channels, kKeys would leave so few pixels that the tile was mostly halo. So a tile is
  // always allowed this many pixels, and more if it has a halo in depth too.
  constexpr std::int64_t kFewestPixels = 1024;
  constexpr std::int64_t kFewestPixelsWithDepth = 2048;
  // Rows are limited to kWideRow pixels, which leaves room for enough rows to outweigh the halo
  // above and below. With depth, or more than kFewChannels channels, there is less room, so the
  // limit is kNarrowRow.
  constexpr std::int64_t kWideRow = 256;
  constexpr std::int64_t kNarrowRow = 64;
  constexpr std::int64_t kFewChannels = 4;
  // With depth, the height is limited too, to leave room for more than one slice.
  constexpr std::int64_t kMostRowsWithDepth = 16;
  const bool has_depth = plane[0].radius > 0;
  std::int64_t pixels = std::max<std::int64_t>(kKeys / channels.tile,
                                               has_depth ? kFewestPixelsWithDepth : kFewestPixels);
  const std::int64_t width = has_depth || channels.tile > kFewChannels ? kNarrowRow : kWideRow;
  const std::array longest{pixels, has_depth ? kMostRowsWithDepth : pixels,
                           std::min(width, longest_row)};
  for (std::size_t a = 3; a-- > 0;) {
    cut(plane[a], std::min(pixels, longest[a]));
    pixels = std::max<std::int64_t>(pixels / plane[a].tile, 1);
  }
}

/// Evens out the threads' work when there are few tiles. With 5 tiles for 4 workers, for example,
/// three workers would wait while one searched its second tile. This tries every number of tiles
/// along the outermost axis, from the present number to twice that, and keeps the one that gives
/// the busiest worker the least to do.
void balance(Plane& plane, std::int64_t planes, std::int64_t workers) {
  std::size_t outer = 0;
  while (outer < 2 && plane[outer].loop.length == 1) ++outer;
  PlaneAxis& axis = plane[outer];
  std::int64_t across = planes;
  for (std::size_t a = outer + 1; a < kTileAxes; ++a) across *= plane[a].tiles();
  // If each worker has at least this many tiles, one extra tile matters little, so nothing is
  // changed.
  constexpr std::int64_t kEnoughTilesEach = 16;
  if (across * axis.tiles() >= kEnoughTilesEach * workers) return;
  const auto busiest = [&](const PlaneAxis& tried) {
    return core::divide_up(across * tried.tiles(), workers) * (tried.tile + 1);
  };
  for (std::int64_t tiles = axis.tiles(), most = 2 * tiles; tiles <= most; ++tiles) {
    PlaneAxis other = axis;
    cut(other, core::divide_up(axis.loop.length, tiles));
    if (busiest(other) < busiest(axis)) axis = other;
  }
}

}  // namespace

TiledPlan::TiledPlan(const core::PeakPlan& plan, std::int64_t workers)
    : plane{{{plan.plane[0]}, {plan.plane[1]}, {plan.plane[2]}}} {
  core::Loop channels = plan.channels;
  has_list_for_each =
      channels.length == 1 && !plan.groups.empty() && lies_inside(plan.groups[0], plan);
  if (has_list_for_each) plane[kChannels].loop = plan.groups[0];
  if (lies_inside(channels, plan)) plane[kChannels].loop = std::exchange(channels, {1, {}});
  core::Loops samples;
  for (std::size_t i = has_list_for_each ? 1 : 0; i < plan.groups.size(); ++i)
    samples.push_back(plan.groups[i]);
  const std::int64_t planes = channels.length * core::iteration_count(samples);

  cut_tiles(plane);
  balance(plane, planes, workers);

  const std::int64_t channel_tiles = plane[kChannels].tiles();
  units.push_back({has_list_for_each ? 1 : channel_tiles, {}});
  for (std::size_t a = 3; a-- > 0;) units.push_back({plane[a].tiles(), {}});
  units_in_batch = core::iteration_count(units) * channels.length;
  units.push_back({has_list_for_each ? channel_tiles : 1, {}});
  units.push_back(channels);
  for (const core::Loop& loop : samples) units.push_back(loop);
}

std::int64_t dense_reach(const Plane& plane) {
  // The reach is also the width of the halo. A single row has a halo only at its two ends, so it
  // can afford a wide one. A volume has a halo on six faces, so it gets a thin one.
  constexpr std::int64_t kSignalReach = 128;
  constexpr std::int64_t kVolumeReach = 2;
  // In an image, a window up to this radius is covered completely, so that no element needs a
  // separate check afterwards.
  constexpr std::int64_t kWholeWindowReach = 6;
  // A wider window needs those checks anyway, so it gets a thinner halo.
  constexpr std::int64_t kPartialWindowReach = 4;
  if (is_signal(plane)) return kSignalReach;
  if (plane[0].radius > 0 && plane[1].radius > 0 && plane[2].radius > 0) return kVolumeReach;
  return widest_radius(plane) <= kWholeWindowReach ? kWholeWindowReach : kPartialWindowReach;
}

}  // namespace argpeak::cpu
