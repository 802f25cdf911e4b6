#include "cpu/pool/job.h"

namespace argpeak::cpu {

PoolJob::PoolJob(const core::PoolPlan& plan)
    : core::PoolPlan(plan), loops(plan), windows(all_windows(plan)) {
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
