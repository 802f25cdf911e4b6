#include "core/pool_plan.h"

namespace argpeak::core {
namespace {

/// Returns how many taps it dropped from the front.
std::int64_t drop_unused_taps(WindowAxis& axis) {
  if (axis.is_adaptive) return 0;
  const std::int64_t begin = axis.taps(axis.outputs - 1).begin;
  const std::int64_t end = axis.taps(0).end;
  if (begin >= end) return 0;
  // The padding stays non-negative, so a tap too many may remain.
  const std::int64_t dropped = std::min(begin, axis.before / axis.dilation);
  axis.before -= dropped * axis.dilation;
  axis.kernel = end - dropped;
  return dropped;
}

}  // namespace

PoolPlan::PoolPlan(const Pooling& pooling, Outputs outputs)
    : PoolPlan(pooling.windows(), pooling.input(), *outputs[0],
               pooling.with_indices() ? outputs[1] : nullptr) {}

PoolPlan::PoolPlan(const Unpooling& unpooling, const View& out)
    : PoolPlan(unpooling.windows(), out, unpooling.input(), &unpooling.indices()) {}

PoolPlan::PoolPlan(const Windows& windows, const View& input, const View& values,
                   const View* indices)
    : index_width(indices != nullptr ? size_of(indices->dtype()) : 0),
      counts_taps(windows.index() == Index::window) {
  for (std::size_t number = input.rank(); number-- > 0;) {
    // The strides of an axis of length 1, or of an empty view, may be anything.
    const bool moves = input.shape()[number] > 1 && input.size() != 0;
    Offsets step{moves ? input.strides()[number] : 0,
                 {},
                 indices != nullptr ? windows.index_weight(number) : 0};
    if (values.shape()[number] > 1 && values.size() != 0) {
      step.output = {values.strides()[number], indices != nullptr ? indices->strides()[number] : 0};
    }

    const std::size_t spatial = number - windows.first_spatial();
    if (spatial < windows.spatial_count()) {
      SpatialAxis& axis = axes[kMaxSpatial - windows.spatial_count() + spatial];
      static_cast<WindowAxis&>(axis) = windows.axis(spatial);
      axis.input_stride = step.input;
      axis.output_stride = step.output;
      (counts_taps ? axis.tap_weight : axis.origin_weight) = step.ordinal;
      origin.ordinal += drop_unused_taps(axis) * axis.tap_weight;
    } else if (input.shape()[number] != 1) {
      planes.push_back(forwards({input.shape()[number], step}, origin));
    }
  }
  sort_and_merge(planes);
}

}  // namespace argpeak::core
