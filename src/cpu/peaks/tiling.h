// Decides how find_peaks cuts its input into tiles. A tile is the part that a thread copies into
// keys and searches at one time.
#pragma once

#include <cstdint>

#include "core/odometer.h"
#include "core/select_plan.h"
#include "cpu/peaks/key_tile.h"

namespace argpeak::cpu {

/// The tiles of one search, in the order in which they are visited. A batch is a run of tiles that
/// feed the same lists of peaks. It covers either one group, or some interleaved channels that are
/// each a group of their own.
struct TiledPlan {
  TiledPlan(const core::PeakPlan& plan, std::int64_t workers);

  Point corner_at(const core::Odometer& unit) const {
    return {unit.counter(3) * plane[0].tile, unit.counter(2) * plane[1].tile,
            unit.counter(1) * plane[2].tile,
            (unit.counter(0) + unit.counter(4)) * plane[kChannels].tile};
  }

  Plane plane;
  /// The loops over all tiles, innermost first. Loop 0 is over the tiles of channels that share a
  /// list, loops 1 to 3 are over the spatial axes, and loop 4 is over the tiles of channels that
  /// have a list each. Then come the channels that are not interleaved, and the groups in C order.
  core::Loops units;
  std::int64_t units_in_batch;
  /// Whether each channel of a tile is a group of its own, and so has its own list of peaks.
  bool has_list_for_each;
};

/// Returns the largest radius that the dense method covers. It is smaller for more axes, because a
/// halo then takes up more of a tile.
std::int64_t dense_reach(const Plane& plane);

}  // namespace argpeak::cpu
