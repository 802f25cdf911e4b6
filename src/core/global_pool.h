// Recognises a pooling that has a single window on each plane, such as global max pooling. A back
// end can run such a pooling as a plain reduction. A plane is the spatial axes of one channel of
// one sample, and a tap is one position within a window.
#pragma once

#include <algorithm>

#include "core/pool_plan.h"

namespace argpeak::core {

/// Whether a reduction over the window would report the same indices as this pooling. A reduction
/// numbers the window's taps 0, 1, 2 and so on, in C order. So each plane must have just one
/// window, the window must touch no padding, and the pooling's index must equal the tap's number.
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
