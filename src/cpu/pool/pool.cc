#include "cpu/pool/pool.h"

#include <cstdlib>

#include "cpu/pool/job.h"
#include "cpu/threads.h"

namespace argpeak::cpu {

Planes::Planes(const core::WindowPlan& plan) {
  const auto is_inside = [&](const core::SpatialAxis& axis) {
    return axis.input_stride == 0 || plan.planes[0].step.input < std::abs(axis.input_stride);
  };
  const bool has_channels = !plan.planes.empty() && plan.planes[0].step.input != 0 &&
                            std::all_of(plan.axes.begin(), plan.axes.end(), is_inside);
  if (has_channels) channels = plan.planes[0];
  for (std::size_t i = has_channels ? 1 : 0; i < plan.planes.size(); ++i)
    others.push_back(plan.planes[i]);
}

PoolJob::PoolJob(const core::PoolPlan& given)
    : plan(given),
      planes(plan),
      rule(*plan.key),
      width(plan.input.width),
      prefers_last(plan.ties == Ties::last),
      has_empty_window(std::any_of(plan.axes.begin(), plan.axes.end(),
                                   [](const auto& axis) { return axis.has_empty_window(); })),
      target(active_target()),
      input(plan.input.data()),
      input_begin(input + plan.input.extent.begin),
      input_end(plan.input.end()),
      outputs{plan.outputs[0].data(), plan.outputs[1].data()} {}

double PoolJob::window_elements() const {
  double count = 1;
  for (const core::SpatialAxis& axis : plan.axes) {
    count *=
        static_cast<double>(std::min(axis.kernel, core::divide_up(axis.length, axis.dilation)));
  }
  return count;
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
      (read + 1) * static_cast<double>(width) + static_cast<double>(plan.index_width());
  return worker_count(output_count() * std::max(moved, work_per_output));
}

void run(const core::PoolPlan& plan) {
  const PoolJob job(plan);
  const bool is_done = !job.has_empty_window && (pool_channels(job) || pool_rows(job) ||
                                                 pool_as_reduction(job) || pool_tiles(job));
  if (!is_done) pool_elements(job);
}

}  // namespace argpeak::cpu
