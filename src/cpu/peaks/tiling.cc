// Sizes the tiles of find_peaks: small enough for the first-level cache, large enough not to be
// mostly halo, and in a number that the threads can share evenly.
#include "cpu/peaks/tiling.h"

#include <algorithm>
#include <array>
#include <utility>

namespace argpeak::cpu {
namespace {

/// Whether this loop's planes are interleaved in memory, with a smaller step than any spatial axis
/// has. Such planes go through a tile together, as its channels.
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
  // This many 32-bit keys fill one AVX-512 vector, or two of AVX2. A tile takes at most twice as
  // many channels.
  constexpr std::int64_t kLanes = 16;
  PlaneAxis& channels = plane[kChannels];
  cut(channels, 2 * kLanes);
  if (channels.tiles() > 1) channels.tile = core::round_up(channels.tile, kLanes);

  const std::int64_t halo = std::min(plane[2].radius, dense_reach(plane));
  const std::int64_t longest_row = KeyReader<std::int32_t>::kLongestRow - 2 * halo;
  if (is_signal(plane)) return cut(plane[2], longest_row);
  // This many keys fit the first-level cache. With many channels a tile is allowed more, because it
  // would otherwise have so few pixels that it was mostly halo.
  constexpr std::int64_t kKeys = 6144;
  const bool has_depth = plane[0].radius > 0;
  std::int64_t pixels = std::max<std::int64_t>(kKeys / channels.tile, has_depth ? 2048 : 1024);
  const std::int64_t width = has_depth || channels.tile > 4 ? 64 : 256;
  const std::array longest{pixels, has_depth ? 16 : pixels, std::min(width, longest_row)};
  for (std::size_t a = 3; a-- > 0;) {
    cut(plane[a], std::min(pixels, longest[a]));
    pixels = std::max<std::int64_t>(pixels / plane[a].tile, 1);
  }
}

/// With few tiles, some workers would get one more than others, and the rest would wait for them.
/// This tries up to twice as many tiles along the outermost axis, and keeps the cut that gives the
/// busiest worker the least to do.
void balance(Plane& plane, std::int64_t planes, std::int64_t workers) {
  std::size_t outer = 0;
  while (outer < 2 && plane[outer].loop.length == 1) ++outer;
  PlaneAxis& axis = plane[outer];
  std::int64_t across = planes;
  for (std::size_t a = outer + 1; a < kTileAxes; ++a) across *= plane[a].tiles();
  // With this many tiles for each worker, one more or less matters little.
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
  if (is_signal(plane)) return 128;
  if (plane[0].radius > 0 && plane[1].radius > 0 && plane[2].radius > 0) return 2;
  return widest_radius(plane) <= 6 ? 6 : 4;
}

}  // namespace argpeak::cpu
