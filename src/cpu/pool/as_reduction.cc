#include "cpu/pool/boxes.h"
#include "cpu/pool/job.h"
#include "cpu/reduce/reduce.h"

namespace argpeak::cpu {
namespace {

/// Below this, renumbering the indices costs more than the reduction's kernels save.
constexpr double kFewestElements = 32;

bool suits(const PoolJob& job) {
  for (const core::SpatialAxis& axis : job.plan.axes) {
    const bool is_unpadded = !axis.is_adaptive && axis.inner_outputs().size() == axis.outputs;
    if (!is_unpadded || (axis.outputs > 1 && axis.kernel > 2 * axis.stride)) return false;
  }
  return job.window_elements() >= kFewestElements && job.plan.axes[kX].kernel > 4 &&
         job.plan.planes.size() + 2 * core::kMaxSpatial <= kMaxRank;
}

/// The reduction numbered each window's taps.
void renumber(const PoolJob& job) {
  const core::PoolPlan& plan = job.plan;
  const std::int64_t missing = job.rule.omits_nan ? core::all_ones(plan.index_width()) : -1;
  for_each_window(
      plan, job.workers(), [&](const core::Offsets& at, const Spatial<core::Taps>& taps) {
        std::byte* address = job.outputs[1] + at.output[1];
        const std::int64_t number = core::load_index(address, plan.index_width(), false);
        if (number == missing) return;
        const std::int64_t row = number / taps[kX].end;
        const Spatial<std::int64_t> tap{row / taps[kY].end, row % taps[kY].end,
                                        number % taps[kX].end};
        core::store_index(address, plan.index_width(), at_tap(plan, at, taps, tap).ordinal);
      });
}

}  // namespace

bool pool_as_reduction(const PoolJob& job) {
  if (!suits(job)) return false;
  const core::PoolPlan& plan = job.plan;
  core::Loops kept = plan.planes;
  core::Loops taps;
  for (const std::size_t i : {kX, kY, kZ}) {
    const core::SpatialAxis& axis = plan.axes[i];
    kept.push_back({axis.outputs, {axis.stride * axis.input_stride, axis.output_stride, 0}});
    taps.push_back({axis.kernel, {axis.kernel > 1 ? axis.dilation * axis.input_stride : 0, {}, 0}});
  }
  const auto returns =
      job.with_indices() ? core::Returns::values_and_indices : core::Returns::values;
  run(core::ReducePlan(plan, returns, {plan.key}, plan.ties, kept, taps, plan.origin));
  if (job.with_indices()) renumber(job);
  return true;
}

}  // namespace argpeak::cpu
