#include "argpeak/errors.h"
#include "core/choices.h"
#include "core/odometer.h"
#include "core/requests.h"

namespace argpeak::core {
namespace {

/// Gives the axis.
template <typename Request>
std::size_t check_logits(const Request& request, Outputs outputs) {
  const View& x = *request.x;
  if (!is_float(x.dtype()) || size_of(x.dtype()) == 1) {
    fail<TypeError>("logits has dtype ", x.dtype(),
                    ", but must be float16, bfloat16, float32 or float64: convert it first");
  }
  const std::size_t axis = checked_axis(request.options.axis, x.rank());
  if (!(request.options.temperature >= 0))
    fail<ValueError>("temperature is ", request.options.temperature, ", but must be 0 or more");
  request.input().check(Order::max, outputs, "logits");
  check_device(request.options.device, x);
  return axis;
}

Dims without_axis(const Dims& shape, std::size_t axis) {
  if (shape[axis] == 0)
    fail<ValueError>("logits has shape ", shape, ", but axis ", axis, " must not be empty");
  Dims rest;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (i != axis) rest.push_back(shape[i]);
  }
  return rest;
}

/// The stride of a view that lacks the axis `dropped`, if it has a lower rank than the logits.
std::int64_t stride_beside(const View& x, const View& view, std::size_t axis, std::size_t dropped) {
  if (view.rank() == x.rank() || axis < dropped) return view.strides()[axis];
  return axis == dropped ? 0 : view.strides()[axis - 1];
}

template <typename Request, typename Plan>
void add_loops(const Request& request, const View& first, const View& second, Plan& plan) {
  const View& x = *request.x;
  const std::size_t along = checked_axis(request.options.axis, x.rank());
  std::int64_t later_sets = 1;
  for (std::size_t axis = x.rank(); axis-- > 0;) {
    Loop loop = request.input().loop_along(axis);
    loop.step.output = {stride_beside(x, first, axis, along),
                        stride_beside(x, second, axis, along)};
    if (axis == along) {
      plan.along = loop;
    } else if (loop.length > 1) {
      loop.step.ordinal = std::is_same_v<Plan, SamplePlan> ? later_sets : 0;
      later_sets *= loop.length;
      plan.sets.push_back(forwards(loop, plan.origin));
    }
  }
  sort_and_merge(plan.sets);
}

void check_uniform(const View& uniform, const Dims& shape, Outputs outputs) {
  if (uniform.dtype() != DType::float64 && uniform.dtype() != DType::float32)
    fail<TypeError>("uniform has dtype ", uniform.dtype(), ", but must be float64 or float32");
  if (uniform.shape() != shape) {
    fail<ValueError>("uniform has shape ", uniform.shape(), ", but must have the result's, ", shape,
                     ": one number for each set");
  }
  if (!uniform.memory().queue.is_host()) throw ValueError("uniform must be on the host");
  check_apart(outputs, "uniform", uniform);
  Loops loops;
  for (std::size_t axis = shape.size(); axis-- > 0;)
    loops.push_back({shape[axis], {uniform.strides()[axis]}});
  const Buffer numbers(uniform);
  Odometer each(loops, {}, 0);
  for (std::int64_t i = 0; i < uniform.size(); ++i, each.advance()) {
    if (const double u = load_uniform(numbers, each.offsets().input); !(u >= 0 && u < 1))
      fail<ValueError>("uniform has ", u, " at position ", i, ", but must be from 0 to below 1");
  }
}

}  // namespace

Results check(const LikelyRequest& request, Outputs outputs) {
  const View& x = *request.x;
  const LikelyOptions& options = request.options;
  const std::size_t axis = check_logits(request, outputs);
  check_choice("ties", options.ties);
  Results results{options.k ? x.shape() : without_axis(x.shape(), axis)};
  if (options.k) results.shape[axis] = checked_k(*options.k, 0, x.shape()[axis], axis);
  results.add_values(x, DType::float32, outputs);
  results.add_indices(x, options.index_dtype, x.shape()[axis] - 1, request.where != nullptr,
                      outputs);
  return results;
}

LikelyPlan plan(const LikelyRequest& request, Outputs outputs) {
  const LikelyOptions& options = request.options;
  LikelyPlan plan{request.input().buffers(outputs), options.temperature, options.log, options.ties,
                  options.k.value_or(1)};
  add_loops(request, *outputs[0], *outputs[1], plan);
  return plan;
}

Results check(const SampleRequest& request, Outputs outputs) {
  const View& x = *request.x;
  const SampleOptions& options = request.options;
  const std::size_t axis = check_logits(request, outputs);
  if (options.top_k && *options.top_k < 1)
    fail<ValueError>("top_k is ", *options.top_k, ", but must be 1 or more, or left out");
  if (options.top_p && !(*options.top_p > 0 && *options.top_p <= 1))
    fail<ValueError>("top_p is ", *options.top_p, ", but must be above 0 and at most 1");
  if (options.min_p && !(*options.min_p >= 0 && *options.min_p <= 1))
    fail<ValueError>("min_p is ", *options.min_p, ", but must be from 0 to 1");
  Results results{without_axis(x.shape(), axis)};
  results.add_indices(x, options.index_dtype, x.shape()[axis] - 1, false, outputs);
  if (request.uniform != nullptr) check_uniform(*request.uniform, results.shape, outputs);
  return results;
}

SamplePlan plan(const SampleRequest& request, Outputs outputs) {
  const View& x = *request.x;
  const SampleOptions& options = request.options;
  const std::size_t axis = checked_axis(options.axis, x.rank());
  const std::int64_t length = x.shape()[axis];
  const bool is_greedy = options.temperature == 0;
  SamplePlan plan{request.input().buffers(outputs),
                  *request.uniform,
                  is_greedy ? 1 : options.temperature,
                  is_greedy ? 1 : std::min(options.top_k.value_or(length), length),
                  options.top_p.value_or(1),
                  options.min_p.value_or(0),
                  x.shape(),
                  axis};
  add_loops(request, *outputs[0], *request.uniform, plan);
  return plan;
}

}  // namespace argpeak::core
