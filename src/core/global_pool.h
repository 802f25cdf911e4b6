// Recognises a pooling with a single window on each plane, which a back end can run as a reduction.
#pragma once

#include <algorithm>

#include "core/pool_plan.h"

namespace argpeak::core {

/// Whether each plane has just one window, which has no padding, and the index to report for a
/// winner is simply its position among the window's elements (its taps), in C order. A reduction
/// over the window reports that same position.
inline bool are_indices_tap_numbers(const PoolPlan& plan) {
  std::int64_t taps = 1;
  for (std::size_t i = plan.axes.size(); i-- > 0;) {
    const SpatialAxis& axis = plan.axes[i];
    if (axis.outputs > 1 || !axis.are_whole({0, 1}) || (axis.kernel > 1 && axis.tap_step() != taps))
      return false;
    taps *= axis.kernel;
  }
  return plan.origin.ordinal == 0 &&
         std::all_of(plan.planes.begin(), plan.planes.end(),
                     [](const Loop& loop) { return loop.step.ordinal == 0; });
}

}  // namespace argpeak::core
