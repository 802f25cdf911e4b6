#include "cpu/peaks/tiling.h"

#include <algorithm>
#include <array>
#include <random>
#include <utility>

#include "core/dtype.h"
#include "cpu/peaks/crossovers.h"

namespace argpeak::cpu {
namespace {

/// Channels that are nearer to each other than any pixels are go through a tile together.
bool lies_inside(const core::Loop& loop, const core::PeakPlan& plan) {
  return loop.length > 1 && loop.step.input > 0 &&
         std::all_of(plan.plane.begin(), plan.plane.end(), [&](const core::PeakAxis& axis) {
           return axis.loop.length == 1 || loop.step.input < axis.loop.step.input;
         });
}

/// Whether an eighth of a sample of the elements reaches the threshold.
bool is_often_reached(const core::PeakPlan& plan) {
  if (plan.least_key == plan.key->lowest) return true;
  constexpr int kSamples = 64;
  std::minstd_rand random(static_cast<std::uint32_t>(plan.k));
  int reaching = 0;
  for (int i = 0; i < kSamples; ++i) {
    const std::byte* element = plan.input.data();
    for (const core::Loop& axis : plan.axes)
      element += static_cast<std::int64_t>(random()) % axis.length * axis.step.input;
    const std::int64_t bits = core::with_width(plan.input.width, [&](auto zero) {
      return std::int64_t{core::load<decltype(zero)>(element)};
    });
    reaching += core::key_of(*plan.key, bits) >= plan.least_key ? 1 : 0;
  }
  return 8 * reaching >= kSamples;
}

/// How much work the lists of interleaved channels may be, beside the reading.
enum class Lists : std::uint8_t {
  light,
  short_ones,
  long_ones,
  /// Long, with a peak every few elements.
  dense,
};

Lists lists_for(const core::PeakPlan& plan, const Plane& plane) {
  if (plane[kChannels].loop.length < kLineChannels || !is_often_reached(plan)) return Lists::light;
  if (plan.k <= kShortList) return Lists::short_ones;
  return widest_radius(plane) <= (is_signal(plane) ? 15 : wide_reach(plane)) ? Lists::dense
                                                                             : Lists::long_ones;
}

/// How many parts to cut channels into, if each has its own list.
std::int64_t parts_for(Lists lists, const Plane& plane, std::int64_t workers_for_a_plane) {
  const std::int64_t channels = plane[kChannels].loop.length;
  if (channels < 2 * kLineChannels || lists == Lists::light) return 1;
  // A few of these stay in the cache, unless the plane is large.
  const std::int64_t pixels = plane[0].loop.length * plane[1].loop.length * plane[2].loop.length;
  if (lists == Lists::dense) return pixels < 65536 ? core::divide_up(channels, kLineChannels) : 1;
  // Workers that shared the pixels would each fill every list, and then have to merge them. Short
  // lists are worth avoiding that only while the parts are long enough to read quickly.
  return std::min(workers_for_a_plane,
                  lists == Lists::long_ones ? channels : channels / (2 * kLineChannels));
}

/// Whole pixels, where they fit: a part of each would waste the prefetches.
void cut_channels(Plane& plane, std::int64_t parts, std::int64_t width) {
  const std::int64_t length = plane[kChannels].loop.length;
  const std::int64_t most = plane[0].radius > 0 ? 96 : width == 8 ? 128 : 256;
  const std::int64_t part =
      std::min(core::even_piece(length, most), core::divide_up(length, parts));
  plane[kChannels].tile = std::min(length, core::round_up(part, kLineChannels));
  // A narrow window needs no cells, nor does a signal whose two channels half fill a vector each.
  if (widest_radius(plane) <= 2 || length <= (is_signal(plane) ? 2 : 1)) return;
  plane[1].cell = is_signal(plane) ? 1 : 4;
  plane[2].cell = kPatchKeys / plane[1].cell;
}

/// Cuts `length` elements of the axis into even tiles of whole cells, about `most` long.
void cut(PlaneAxis& axis, std::int64_t length, std::int64_t most) {
  axis.tile = std::min(core::round_up(core::even_piece(length, most), axis.cell), length);
}

void cut_pixels(Plane& plane, Lists lists, std::int64_t k) {
  const auto fit = [&](std::int64_t keys, std::int64_t least_pixels) {
    return std::max(keys / plane[kChannels].tile, least_pixels);
  };
  if (is_signal(plane)) {
    const std::int64_t halo = std::min(plane[2].radius, wide_reach(plane));
    return cut(plane[2], plane[2].loop.length,
               std::min(std::max(fit(1000, 128), 8 * halo), 1024 - 2 * halo));
  }
  // With many channels a tile outgrows the first-level cache, or it would be mostly halo. It stays
  // small for short lists, whose floors rise after the first. Long rows keep equal peaks in order.
  const bool has_depth = plane[0].radius > 0;
  const bool is_dense =
      lists == Lists::dense && (!has_depth || plane[kChannels].tile < 2 * kLineChannels);
  const bool has_wide_halo =
      !has_depth && plane[kChannels].tile > 1 && widest_radius(plane) > 2 && k > kShortList;
  std::int64_t room = fit(6144, is_dense || has_wide_halo ? 4096 : has_depth ? 2048 : 1024);
  const std::int64_t least_width = has_wide_halo ? 64 : is_dense ? 256 : 32;
  const std::array<std::int64_t, 3> longest =
      has_depth ? std::array<std::int64_t, 3>{room, is_bulky(plane) && !is_dense ? 8 : 16, 64}
                : std::array{room, room, fit(256, least_width)};
  for (std::size_t a = 3; a-- > 0;) {
    cut(plane[a], plane[a].loop.length, std::min(room, longest[a]));
    room = std::max<std::int64_t>(room / plane[a].tile, 1);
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
  const auto busiest = [&](const PlaneAxis& tried) {
    return core::divide_up(across * tried.tiles(), workers) * (tried.tile + 1);
  };
  for (std::int64_t tiles = axis.tiles(), most = 2 * tiles; tiles <= most; ++tiles) {
    PlaneAxis other = axis;
    cut(other, axis.loop.length, core::divide_up(axis.loop.length, tiles));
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

  const Lists lists = lists_for(plan, plane);
  const std::int64_t parts = parts_for(lists, plane, core::divide_up(workers, planes));
  cut_channels(plane, has_list_for_each ? parts : 1, plan.input.width);
  cut_pixels(plane, lists, plan.k);
  balance(plane, planes, workers);
  sorts_late = has_list_for_each && plane[kChannels].loop.length >= 4 * workers;

  for (std::size_t a = 3; a-- > 0;) units.push_back({plane[a].tiles(), {}});
  units_in_batch = core::iteration_count(units);
  units.push_back({plane[kChannels].tiles(), {}});
  units.push_back(channels);
  if (!has_list_for_each) units_in_batch = core::iteration_count(units);
  for (const core::Loop& loop : samples) units.push_back(loop);
}

std::size_t sliced_axis(const Plane& plane) {
  return plane[0].tile > 1 ? 0 : plane[1].tile > 1 ? 1 : 2;
}

Plane in_slices(Plane plane) {
  const std::size_t sliced = sliced_axis(plane);
  std::int64_t across = 1;
  for (std::size_t a = sliced + 1; a < kTileAxes; ++a) across *= plane[a].tile;
  const std::int64_t thinnest = sliced == 0 ? 1 + 3 * plane[0].radius : 8;
  cut(plane[sliced], plane[sliced].tile, std::max(16384 / across, thinnest));
  return plane;
}

Plane in_bundles(Plane plane, std::int64_t width) {
  if (plane[kChannels].tile >= 2 * kLineChannels)
    plane[kChannels].tile =
        std::min(kCacheLine / width, (plane[0].radius > 0 ? 1 : 2) * kLineChannels);
  return plane;
}

}  // namespace argpeak::cpu
