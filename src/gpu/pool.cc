// Plans the launches of pooling and unpooling.
#include <cstdlib>

#include "argpeak/errors.h"
#include "core/message.h"
#include "core/odometer.h"
#include "gpu/arguments.h"

namespace argpeak::gpu {
namespace {

/// Runs an item for each window, or if `over_input` for each element of the input.
void launch_over(Launcher& launcher, const Kernel& kernel, core::WindowPlan plan, PoolParameters p,
                 bool over_input) {
  const core::Loops outer = split_off(plan.planes, kMostLoops - core::kMaxSpatial);
  core::Loops loops;
  std::size_t plane = 0;
  for (std::size_t i = plan.axes.size(); i-- > 0;) {
    const core::SpatialAxis& axis = plan.axes[i];
    if (axis.is_adaptive && core::Wide{axis.length} * (axis.outputs + 1) > INT64_MAX) {
      core::fail<DeviceError>(
          "on a device, an adaptive axis's two lengths must multiply to less than 2^63");
    }
    // Channels that lie inside this axis in memory come before it.
    while (plane < plan.planes.size() &&
           plan.planes[plane].step.input < std::abs(axis.input_stride))
      loops.push_back(plan.planes[plane++]);
    p.axes[i] = {
        axis.length,        axis.outputs,      axis.kernel,
        axis.stride,        axis.dilation,     axis.before,
        axis.is_adaptive,   axis.input_stride, {axis.output_stride[0], axis.output_stride[1]},
        axis.origin_weight, axis.tap_weight,   static_cast<std::int64_t>(loops.size())};
    loops.push_back({over_input ? axis.length : axis.outputs, {}});
    note_alignment(p.grid, {axis.input_stride, axis.output_stride, 0});
  }
  while (plane < plan.planes.size()) loops.push_back(plan.planes[plane++]);
  set_loops(p.grid, loops);
  p.grid.items = core::iteration_count(loops);
  p.index_width = plan.index_width();

  const Limits limits = launcher.limits(kernel);
  core::Odometer planes(outer, in_buffers(plan.origin, plan), 0);
  for (std::int64_t left = core::iteration_count(outer); left > 0; --left, planes.advance()) {
    set_origin(p.grid, planes.offsets());
    launcher.launch_all(kernel, limits, p, handles_of(plan));
  }
}

}  // namespace

void Launcher::run(const core::PoolPlan& plan) {
  const core::KeyRule& rule = *plan.key;
  PoolParameters p{};
  p.key = device::formula_of(rule);
  p.values = device::value_rule(rule, plan.input.dtype, rule.zeros_tie);
  p.worst = device::in_top_bits(rule.worst, rule.width);
  p.prefers_last = plan.ties == Ties::last;
  launch_over(*this, {"pool", rule.width, 0}, plan, p, false);
}

void Launcher::run(const core::UnpoolPlan& plan) {
  const DType dtype = plan.input.dtype;
  const Kernel kernel{"unpool", static_cast<int>(size_of(dtype)), 0};
  PoolParameters p{};
  if (plan.overlap == core::Overlap::add) {
    if (dtype == DType::float64 && !limits(kernel).has_float64) {
      core::fail<DeviceError>("device '", device().name(),
                              "' cannot add float64 gradients: use float32");
    }
    p.overlap = dtype == DType::float16    ? kAddFloat16
                : dtype == DType::bfloat16 ? kAddBFloat16
                                           : kAddFloat;
  }
  launch_over(*this, kernel, plan, p, true);
}

}  // namespace argpeak::gpu
