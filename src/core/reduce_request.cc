// Checks the arguments of max, argmax and the other reductions, and turns them into a plan, which
// is loops over memory for a back end to run (see reduce_plan.h). A set is the elements that
// compete for one result. A reduction with the option `over`, which divides one axis into several
// sets, is checked here too, but set_request.cc makes its plan.
#include "argpeak/errors.h"
#include "core/layout.h"
#include "core/message.h"
#include "core/requests.h"

namespace argpeak {
namespace {

/// Returns a number whose bit i is set if axis i is reduced. Throws if a reduced axis has length 0,
/// because an empty set has no maximum.
std::uint64_t checked_axes(const Dims& shape, const Axes& axes) {
  const std::uint64_t mask = core::bits_of_axes(shape.size(), axes);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && (mask >> axis & 1) != 0) {
      core::fail<ValueError>("x has shape ", shape, ", so axis ", axis,
                             " is empty: a reduced axis needs at least one element");
    }
  }
  return mask;
}

Dims shape_over_sets(const Dims& shape, const ReduceOptions& options, core::LabelCheck when) {
  const std::size_t axis = core::axis_of_sets(shape.size(), options.axes);
  Dims result = shape;
  result[axis] = core::count_sets(options.over, shape[axis], when);
  return result;
}

}  // namespace

std::uint64_t core::bits_of_axes(std::size_t rank, const Axes& axes) {
  std::uint64_t mask = axes.is_all() ? UINT64_MAX : 0;
  for (const std::int64_t listed : axes.listed()) {
    const std::size_t axis = checked_axis(listed, rank);
    if ((mask >> axis & 1) != 0)
      fail<ValueError>("axis ", axes.listed(), " repeats axis ", axis, ": each may appear once");
    mask |= std::uint64_t{1} << axis;
  }
  return mask;
}

Dims reduced_shape(const Dims& shape, const ReduceOptions& options) {
  core::count_elements(shape, 1);
  if (options.over.index() != 0) return shape_over_sets(shape, options, core::LabelCheck::now);
  const std::uint64_t reduced_axes = checked_axes(shape, options.axes);
  Dims result;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const bool is_reduced = (reduced_axes >> axis & 1) != 0;
    if (!is_reduced || options.keepdims) result.push_back(is_reduced ? 1 : shape[axis]);
  }
  return result;
}

core::Results core::check(const ReduceRequest& request, Outputs outputs) {
  const View& x = *request.x;
  const ReduceOptions& options = request.options;
  Results results{request.has_sets() ? shape_over_sets(x.shape(), options, label_check_for(request))
                                     : reduced_shape(x.shape(), options)};
  check_rules(options.nan, options.ties);
  const std::uint64_t reduced_axes = request.has_sets()
                                         ? std::uint64_t{1} << axis_of_sets(x.rank(), options.axes)
                                         : checked_axes(x.shape(), options.axes);
  const View* list = list_in(options.over);
  std::int64_t set_size = 1;
  for (std::size_t axis = 0; axis < x.rank(); ++axis)
    set_size *= (reduced_axes >> axis & 1) != 0 ? x.shape()[axis] : 1;
  for (std::size_t i = 0; i < output_count(request.returns); ++i) {
    if (holds_indices(request.returns, i)) {
      results.add_indices(x, options.index_dtype, set_size - 1,
                          list != nullptr || request.input().may_lack_winners(options.nan),
                          outputs);
    } else {
      results.add_values(x, value_dtype(x.dtype(), request.order), outputs);
    }
  }
  request.input().check(request.order, outputs);
  if (list != nullptr) check_apart(outputs, "over", *list);
  if (const auto* form = std::get_if<Ranges>(&options.over))
    check_apart(outputs, "over", form->stops);
  check_device(options.device, x);
  return results;
}

core::ReducePlan core::plan(const ReduceRequest& request, Outputs outputs) {
  const View& x = *request.x;
  const ReduceOptions& options = request.options;
  const std::uint64_t reduced_axes = checked_axes(x.shape(), options.axes);
  const MaskedInput input = request.input();
  Loops sets;
  Loops elements;
  std::size_t output_axis = outputs[0]->rank();
  for (std::size_t axis = x.rank(); axis-- > 0;) {
    const bool is_reduced = (reduced_axes >> axis & 1) != 0;
    if (!is_reduced || options.keepdims) --output_axis;
    Loop loop = input.loop_along(axis);
    for (std::size_t i = 0; i < outputs.size() && !is_reduced; ++i)
      loop.step.output[i] = outputs[i]->strides()[output_axis];
    (is_reduced ? elements : sets).push_back(loop);
  }
  const auto key = [&](Order order) {
    return &input.key(order, options.nan, has_indices(request.returns));
  };
  return {input.buffers(outputs),
          request.returns,
          {key(request.order), key(request.order == Order::max ? Order::min : Order::max)},
          options.ties,
          sets,
          elements};
}

}  // namespace argpeak
