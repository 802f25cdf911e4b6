#include "cpu/peaks/tiling.h"

#include <algorithm>
#include <array>
#include <utility>

namespace argpeak::cpu {
namespace {

/// As many as fill a cache line in float32.
constexpr std::int64_t kLineChannels = 16;
constexpr std::int64_t kShortList = 1000;

/// A volume of many channels, whose tiles leave the cache once they have a halo on every side.
bool is_bulky(const Plane& plane) {
  return plane[0].radius > 0 && plane[kChannels].tile >= kLineChannels;
}

/// Channels that are nearer to each other than any pixels are go through a tile together.
bool lies_inside(const core::Loop& loop, const core::PeakPlan& plan) {
  return loop.length > 1 && loop.step.input > 0 &&
         std::all_of(plan.plane.begin(), plan.plane.end(), [&](const core::PeakAxis& axis) {
           return axis.loop.length == 1 || loop.step.input < axis.loop.step.input;
         });
}

/// How many parts to cut channels into, if each has its own list.
std::int64_t parts_for_lists(const core::PeakPlan& plan, const Plane& plane, std::int64_t planes,
                             std::int64_t workers) {
  const std::int64_t channels = plane[kChannels].loop.length;
  // Past a threshold, the lists are little work beside the reading.
  if (channels < 2 * kLineChannels || plan.least_key != plan.key->lowest) return 1;
  // Workers that shared the pixels would each fill every list, and then have to merge them.
  const std::int64_t for_workers = core::divide_up(workers, planes);
  // Short lists are worth that only while the parts are long enough to read quickly.
  if (plan.k <= kShortList)
    return std::min(for_workers, std::max<std::int64_t>(channels / (4 * kLineChannels), 1));
  // A signal may have a peak every few samples, and only a few long lists stay in the cache.
  const bool is_dense = plane[1].loop.length == 1 && plane[2].radius < 16;
  return is_dense ? core::divide_up(channels, kLineChannels) : for_workers;
}

/// Whole pixels, where they fit: a part of each would waste the prefetches.
void cut_channels(Plane& plane, std::int64_t parts) {
  const std::int64_t length = plane[kChannels].loop.length;
  const std::int64_t part = std::min(core::even_piece(length, plane[0].radius > 0 ? 96 : 256),
                                     core::divide_up(length, parts));
  plane[kChannels].tile = std::min(length, core::round_up(part, kLineChannels));
}

void cut_pixels(Plane& plane) {
  const auto fit = [&](std::int64_t keys, std::int64_t least_pixels) {
    return std::max(keys / plane[kChannels].tile, least_pixels);
  };
  if (plane[1].loop.length == 1) {
    const std::int64_t halo = std::min(plane[2].radius, wide_reach(plane));
    const std::int64_t most = std::min(std::max(fit(1000, 128), 8 * halo), 1024 - 2 * halo);
    plane[2].tile = core::even_piece(plane[2].loop.length, most);
    return;
  }
  // With many channels a tile outgrows the first-level cache, or it would be mostly halo.
  const bool has_depth = plane[0].radius > 0;
  std::int64_t room = fit(6144, has_depth ? 2048 : 1024);
  const std::array<std::int64_t, 3> longest{room, has_depth ? 16 : room,
                                            has_depth ? fit(64, 16) : fit(256, 32)};
  for (std::size_t a = 3; a-- > 0;) {
    plane[a].tile = core::even_piece(plane[a].loop.length, std::min(room, longest[a]));
    room /= plane[a].tile;
  }
}

/// Where tiles are few, some more can give each worker as many.
void balance(Plane& plane, std::int64_t planes, std::int64_t workers) {
  std::size_t outer = 0;
  while (outer < 2 && plane[outer].loop.length == 1) ++outer;
  PlaneAxis& axis = plane[outer];
  std::int64_t across = planes;
  for (std::size_t a = outer + 1; a < kTileAxes; ++a) across *= plane[a].tiles();
  if (across * axis.tiles() >= 16 * workers) return;
  const auto busiest = [&](const PlaneAxis& cut) {
    return core::divide_up(across * cut.tiles(), workers) * (cut.tile + 1);
  };
  for (std::int64_t tiles = axis.tiles(), most = 2 * tiles; tiles <= most; ++tiles) {
    PlaneAxis other = axis;
    other.tile = core::divide_up(axis.loop.length, tiles);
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

  cut_channels(plane, has_list_for_each ? parts_for_lists(plan, plane, planes, workers) : 1);
  cut_pixels(plane);
  balance(plane, planes, workers);

  for (std::size_t a = 3; a-- > 0;) units.push_back({plane[a].tiles(), {}});
  units_in_batch = core::iteration_count(units);
  units.push_back({plane[kChannels].tiles(), {}});
  units.push_back(channels);
  if (!has_list_for_each) units_in_batch = core::iteration_count(units);
  for (const core::Loop& loop : samples) units.push_back(loop);
}

std::int64_t wide_reach(const Plane& plane) {
  if (plane[1].loop.length == 1) return 128;
  if (plane[0].radius > 0 && plane[1].radius > 0 && plane[2].radius > 0) return 2;
  return widest_radius(plane) <= 6 ? 6 : 4;
}

std::int64_t keys_for_a_check(const Plane& plane) { return is_bulky(plane) ? 64 : 250; }

std::size_t sliced_axis(const Plane& plane) {
  return plane[0].tile > 1 ? 0 : plane[1].tile > 1 ? 1 : 2;
}

Plane in_slices(Plane plane) {
  const std::size_t sliced = sliced_axis(plane);
  std::int64_t across = 1;
  for (std::size_t a = sliced + 1; a < kTileAxes; ++a) across *= plane[a].tile;
  const std::int64_t thinnest = sliced == 0 ? 1 + 3 * plane[0].radius : 8;
  plane[sliced].tile = core::even_piece(plane[sliced].tile, std::max(16384 / across, thinnest));
  return plane;
}

std::optional<Plane> in_layers(Plane plane) {
  if (!is_bulky(plane) || widest_radius(plane) == 1) return std::nullopt;
  plane[0].radius = 0;
  return in_slices(plane);
}

Plane in_bundles(Plane plane, std::int64_t line_keys) {
  if (plane[kChannels].tile >= 2 * kLineChannels) plane[kChannels].tile = line_keys;
  return plane;
}

}  // namespace argpeak::cpu
