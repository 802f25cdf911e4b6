#include "core/reduction.h"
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
  const std::int64_t missing = job.rule.omits_nan ? core::all_ones(plan.index_width) : -1;
  for_each_window(
      plan, job.workers(), [&](const core::Offsets& at, const Spatial<core::Taps>& taps) {
        std::byte* address = job.outputs[1] + at.output[1];
        const std::int64_t number = core::load_index(address, plan.index_width, false);
        if (number == missing) return;
        const std::int64_t row = number / taps[kX].end;
        const Spatial<std::int64_t> tap{row / taps[kY].end, row % taps[kY].end,
                                        number % taps[kX].end};
        core::store_index(address, plan.index_width, at_tap(plan, at, taps, tap).ordinal);
      });
}

}  // namespace

bool pool_as_reduction(const PoolJob& job, const core::Pooling& pooling) {
  if (!suits(job)) return false;
  const core::PoolPlan& plan = job.plan;
  core::Loops kept = plan.planes;
  for (const core::SpatialAxis& axis : plan.axes) {
    kept.push_back({axis.outputs, {axis.stride * axis.input_stride, axis.output_stride, 0}});
  }
  Dims shape;
  Dims strides;
  std::array<Dims, 2> output_strides;
  for (const core::Loop& loop : kept) {
    shape.push_back(loop.length);
    strides.push_back(loop.step.input);
    for (std::size_t i = 0; i < 2; ++i) output_strides[i].push_back(loop.step.output[i]);
  }
  const auto output = [&](std::size_t i) {
    return MutableView(job.outputs[i] + plan.origin.output[i], pooling.dtype(i), shape,
                       output_strides[i]);
  };
  const MutableView values = output(0);
  const MutableView last = output(pooling.output_count() - 1);
  const std::array<const MutableView*, 2> outputs{&values, &last};

  for (const core::SpatialAxis& axis : plan.axes) {
    shape.push_back(axis.kernel);
    strides.push_back(axis.kernel > 1 ? axis.dilation * axis.input_stride : 0);
  }
  const View windows(job.input + plan.origin.input, pooling.dtype(0), shape, strides);
  const auto returns =
      job.with_indices() ? core::Returns::values_and_indices : core::Returns::values;
  const ReduceOptions options{.axes = {-3, -2, -1},
                              .nan = job.rule.omits_nan ? Nan::omit : Nan::propagate,
                              .ties = pooling.ties()};
  reduce(core::Reduction(windows, pooling.order(), returns, options, {}),
         {outputs.data(), pooling.output_count()});
  if (job.with_indices()) renumber(job);
  return true;
}

}  // namespace argpeak::cpu
