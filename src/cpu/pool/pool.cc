#include "cpu/pool/pool.h"

#include <cstdlib>

#include "core/layout.h"
#include "cpu/pool/job.h"
#include "cpu/threads.h"

namespace argpeak::cpu {

Planes::Planes(const core::PoolPlan& plan) {
  const auto is_inside = [&](const core::SpatialAxis& axis) {
    return axis.input_stride == 0 || plan.planes[0].step.input < std::abs(axis.input_stride);
  };
  const bool has_channels = !plan.planes.empty() && plan.planes[0].step.input != 0 &&
                            std::all_of(plan.axes.begin(), plan.axes.end(), is_inside);
  if (has_channels) channels = plan.planes[0];
  for (std::size_t i = has_channels ? 1 : 0; i < plan.planes.size(); ++i)
    others.push_back(plan.planes[i]);
}

PoolJob::PoolJob(const core::Pooling& pooling, core::Outputs views)
    : plan(pooling, views),
      planes(plan),
      rule(pooling.key()),
      width(size_of(pooling.input().dtype())),
      prefers_last(pooling.ties() == Ties::last),
      has_empty_window(pooling.windows().has_empty_window()),
      target(active_target()),
      input(static_cast<const std::byte*>(pooling.input().data())),
      input_begin(input),
      input_end(input) {
  if (pooling.input().size() != 0) {
    const core::Extent extent = core::extent_of(pooling.input());
    input_begin += extent.begin;
    input_end += extent.end;
  }
  for (std::size_t i = 0; i < views.size(); ++i)
    outputs[i] = static_cast<std::byte*>(views[i]->data());
}

double PoolJob::window_elements() const {
  double count = 1;
  for (const core::SpatialAxis& axis : plan.axes) {
    count *=
        static_cast<double>(std::min(axis.kernel, core::divide_up(axis.length, axis.dilation)));
  }
  return count;
}

double PoolJob::output_count() const {
  std::int64_t count = core::iteration_count(plan.planes);
  for (const core::SpatialAxis& axis : plan.axes) count *= axis.outputs;
  return static_cast<double>(count);
}

core::Wide PoolJob::largest_position() const {
  core::Wide position = 0;
  for (const core::SpatialAxis& axis : plan.axes) {
    position += core::Wide{axis.span() - 1} * axis.origin_weight +
                core::Wide{axis.kernel - 1} * axis.tap_weight;
  }
  return position;
}

int PoolJob::workers(double work_per_output) const {
  double read = 1;
  for (const core::SpatialAxis& axis : plan.axes) {
    read *= std::min(static_cast<double>(axis.kernel),
                     static_cast<double>(axis.length) / static_cast<double>(axis.outputs));
  }
  const double moved =
      (read + 1) * static_cast<double>(width) + static_cast<double>(plan.index_width);
  return worker_count(output_count() * std::max(moved, work_per_output));
}

void pool(const core::Pooling& pooling, core::Outputs outputs) {
  const PoolJob job(pooling, outputs);
  const bool is_done =
      !job.has_empty_window &&
      (pool_channels(job) || pool_rows(job) || pool_as_reduction(job, pooling) || pool_tiles(job));
  if (!is_done) pool_elements(job);
}

}  // namespace argpeak::cpu
