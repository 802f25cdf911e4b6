// How find_peaks cuts its input. A tile is what a thread takes at a time. It is staged in slices,
// or in bundles of channels.
#pragma once

#include <cstdint>

#include "core/odometer.h"
#include "core/select_plan.h"
#include "cpu/peaks/key_tile.h"

namespace argpeak::cpu {

/// A batch is the tiles that feed one set of lists: a group, or some channels that are a group
/// each.
struct TiledPlan {
  TiledPlan(const core::PeakPlan& plan, std::int64_t workers);

  Point corner_at(const core::Odometer& unit) const {
    return {unit.counter(2) * plane[0].tile, unit.counter(1) * plane[1].tile,
            unit.counter(0) * plane[2].tile, unit.counter(3) * plane[kChannels].tile};
  }

  Plane plane;
  /// The tiles along the plane's four axes, other channels, then the groups in C order.
  core::Loops units;
  std::int64_t units_in_batch;
  bool has_list_for_each;
  /// Lists that grew side by side are out of the cache, so each is sorted when it is written.
  bool sorts_late;
};

/// The outermost axis of a tile.
std::size_t sliced_axis(const Plane& plane);

/// All the channels of a few rows or layers: they are read in the order of memory.
Plane in_slices(Plane plane);

/// All the rows, but of many channels about a cache line: all would outgrow the cache.
Plane in_bundles(Plane plane, std::int64_t width);

}  // namespace argpeak::cpu
