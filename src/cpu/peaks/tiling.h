// How find_peaks cuts its input. A tile is what a thread stages at a time.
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
    return {unit.counter(3) * plane[0].tile, unit.counter(2) * plane[1].tile,
            unit.counter(1) * plane[2].tile,
            (unit.counter(0) + unit.counter(4)) * plane[kChannels].tile};
  }

  Plane plane;
  /// Innermost first: tiles of channels that share a list, of the three spatial axes, and of
  /// channels that do not; then other channels, and the groups in C order.
  core::Loops units;
  std::int64_t units_in_batch;
  bool has_list_for_each;
};

/// How far the dense method looks. The more axes, the more of a tile is halo.
std::int64_t dense_reach(const Plane& plane);

}  // namespace argpeak::cpu
