// Decides how find_peaks cuts its input into tiles. A tile is the block of elements that a thread
// converts to keys (integers that compare as the elements should) and searches at one time. A tile
// is read with a halo, which is a border of the neighbouring elements.
//
// A group is the set of planes (images) whose peaks are ranked together, and a thread collects each
// group's best peaks in a list. Channels are interleaved if they lie side by side in memory, as in
// a channels-last tensor. One tile then holds several channels.
#pragma once

#include <cstdint>

#include "core/odometer.h"
#include "core/select_plan.h"
#include "cpu/peaks/key_tile.h"

namespace argpeak::cpu {

/// The tiles of one search, in the order in which they are visited. A batch is a range of
/// `units_in_batch` consecutive tiles whose peaks go to the same lists. Usually a batch is all the
/// tiles of one group. With `has_list_for_each`, it is all the tiles of a few interleaved channels,
/// each of which is a group of its own.
struct TiledPlan {
  TiledPlan(const core::PeakPlan& plan, std::int64_t workers);

  Point corner_at(const core::Odometer& unit) const {
    return {unit.counter(3) * plane[0].tile, unit.counter(2) * plane[1].tile,
            unit.counter(1) * plane[2].tile,
            (unit.counter(0) + unit.counter(4)) * plane[kChannels].tile};
  }

  Plane plane;
  /// The nested loops that visit every tile, innermost first. Loops 1 to 3 step along the three
  /// spatial axes. Interleaved channels that need several tiles are stepped through by loop 0 if
  /// they all belong to one group, or by loop 4 if each is a group of its own. The other of those
  /// two loops has length 1. Loop 5 is over a group's channels that are not interleaved, and the
  /// remaining loops are over the groups, in C order.
  core::Loops units;
  std::int64_t units_in_batch;
  /// Whether each channel of a tile is a group of its own, and so has its own list of peaks.
  bool has_list_for_each;
};

/// Returns how far to each side of an element the dense method (separable_window.h) compares. Any
/// part of the window beyond that is checked separately, for the surviving elements only. The reach
/// is smaller if the window extends along more axes, because the halo then takes up more of a tile.
std::int64_t dense_reach(const Plane& plane);

}  // namespace argpeak::cpu
