// Derives from a pooling plan what all the CPU's methods need: the order of the axes, the windows
// that touch the input, and the number of threads. job.h describes the members.
#include "cpu/pool/job.h"

#include <algorithm>

namespace argpeak::cpu {
namespace {

/// The kernels fill their vectors along the last spatial axis, so most of a vector would be idle if
/// that axis had length 1. This returns the plan with any such trailing axes that are not pooled
/// moved to the front. For example, lengths (1, 100, 1) become (1, 1, 100).
core::PoolPlan with_unit_axes_first(core::PoolPlan plan) {
  for (int turn = 0; turn < 2; ++turn) {
    const core::SpatialAxis& last = plan.axes.back();
    if (last.length == 1 && last.outputs == 1 && last.kernel == 1 && last.before == 0)
      std::rotate(plan.axes.begin(), plan.axes.end() - 1, plan.axes.end());
  }
  return plan;
}

}  // namespace

PoolJob::PoolJob(const core::PoolPlan& plan)
    : core::PoolPlan(with_unit_axes_first(plan)), loops(*this), windows(all_windows(*this)) {
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (!axes[i].has_empty_window()) continue;
    windows[i] = axes[i].length == 0 ? Range{} : axes[i].outputs_over({0, axes[i].length});
    windows[i].begin = std::min(windows[i].begin, windows[i].end);
    has_gaps |= axes[i].dilation > axes[i].length;
  }
}

double PoolJob::window_elements() const {
  double count = 1;
  for (const core::SpatialAxis& axis : axes)
    count *=
        static_cast<double>(std::min(axis.kernel, core::divide_up(axis.length, axis.dilation)));
  return count;
}

int PoolJob::workers(double work_per_window) const {
  double read = 1;
  for (const core::SpatialAxis& axis : axes) {
    read *= std::min(static_cast<double>(axis.kernel),
                     static_cast<double>(axis.length) / static_cast<double>(axis.outputs));
  }
  const double moved =
      (read + 1) * static_cast<double>(input.width) + static_cast<double>(index_width());
  return worker_count(count_of(*this, windows) * std::max(moved, work_per_window));
}

}  // namespace argpeak::cpu
