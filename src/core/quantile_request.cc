// Checks the arguments of median and quantile, and turns them into a plan, which is loops over
// memory for a back end to run (see quantile_plan.h). A set is a group of elements whose quantile
// is taken, such as a row.
#include <bit>

#include "argpeak/errors.h"
#include "core/choices.h"
#include "core/requests.h"

namespace argpeak::core {
namespace {

void check_quantiles(const Quantiles& quantiles) {
  for (std::size_t i = 0; i < quantiles.values().size(); ++i) {
    const double q = quantiles.values()[i];
    if (q >= 0 && q <= 1) continue;
    const bool may_be_a_percentage = q > 1 && q <= 100;
    fail<ValueError>(quantiles.is_list() ? message("q[", i, "]") : "q", " is ", q,
                     ", but must be from 0 to 1",
                     may_be_a_percentage ? message(": for a percentage, pass ", q / 100) : "");
  }
}

void check_method(const QuantileRequest& request) {
  const QuantileMethod method = request.options.method;
  check_choice("method", method);
  if (picks_an_element(method)) return;
  const char* name = kNames<QuantileMethod>[static_cast<std::size_t>(method)];
  constexpr const char* kAdvice = "use quantile with the method 'lower', 'higher' or 'nearest'";
  if (request.with_indices)
    fail<ValueError>("method '", name, "' mixes two elements, so there is no index: ", kAdvice);
  if (request.flags.is_time)
    fail<TypeError>("x holds times, which the method '", name, "' cannot mix: ", kAdvice);
}

DType result_dtype(DType dtype, QuantileMethod method) {
  if (picks_an_element(method)) return dtype;
  return is_float(dtype) && size_of(dtype) <= 4 ? DType::float32 : DType::float64;
}

/// Returns a bit for each axis along which elements are ranked together. Axis 0 is the lowest bit.
std::uint64_t ranked_axes(const QuantileRequest& request) {
  const std::size_t rank = request.x->rank();
  if (request.options.over.index() == 0) return bits_of_axes(rank, request.options.axes);
  return std::uint64_t{1} << axis_of_sets(rank, request.options.axes);
}

}  // namespace

Results check(const QuantileRequest& request, Outputs outputs) {
  const View& x = *request.x;
  const QuantileOptions& options = request.options;
  check_quantiles(request.q);
  check_method(request);
  check_rules(options.nan, options.ties);
  const std::uint64_t axes = ranked_axes(request);
  Dims shape = x.shape();
  if (options.over.index() == 0) {
    shape = reduced_shape(shape, {.axes = options.axes, .keepdims = options.keepdims});
  } else {
    std::int64_t& length = shape[std::countr_zero(axes)];
    length = count_ranked_sets(options.over, length, 0, outputs);
  }
  Results results;
  if (request.q.is_list()) results.shape.push_back(std::ssize(request.q.values()));
  for (const std::int64_t length : shape) results.shape.push_back(length);

  results.add_values(x, result_dtype(x.dtype(), options.method), outputs);
  if (request.with_indices) {
    std::int64_t set_size = 1;
    for (std::size_t axis = 0; axis < x.rank(); ++axis)
      set_size *= (axes >> axis & 1) != 0 ? x.shape()[axis] : 1;
    const bool may_be_empty =
        list_in(options.over) != nullptr || request.input().may_lack_winners(options.nan);
    results.add_indices(x, options.index_dtype, set_size - 1, may_be_empty, outputs);
  }
  request.input().check(Order::max, outputs);
  check_device(options.device, x);
  return results;
}

QuantilePlan plan(const QuantileRequest& request, Outputs outputs) {
  const QuantileOptions& options = request.options;
  const MaskedInput input = request.input();
  // The KeyRule says how elements are compared. Its variant for calls with indices treats -0 and +0
  // as equal. A quantile must sort -0 below +0, so `false` is passed even if indices are wanted.
  const KeyRule& rule = input.key(Order::max, options.nan, false);
  QuantilePlan plan{{input.buffers(outputs), CutResult::kth, &rule, options.ties, 1},
                    request.q.values(),
                    options.method};

  const std::uint64_t axes = ranked_axes(request);
  const bool has_groups = options.over.index() != 0;
  const std::uint64_t dropped_axes = has_groups || options.keepdims ? 0 : axes;
  const auto output_axis = [&](std::size_t axis) {
    const std::uint64_t earlier_axes = (std::uint64_t{1} << axis) - 1;
    return (request.q.is_list() ? 1 : 0) + axis - std::popcount(dropped_axes & earlier_axes);
  };
  const std::size_t group_axis = has_groups ? output_axis(std::countr_zero(axes)) : 0;
  lay_out_sets(
      input, axes, options.over, has_groups ? outputs[0]->shape()[group_axis] : 1,
      [&](std::size_t axis) { return strides_at(outputs, output_axis(axis)); }, plan);
  if (plan.set_count > 1) plan.set_step.output = strides_at(outputs, group_axis);
  if (plan.quantiles.size() > 1) plan.place_step.output = strides_at(outputs, 0);

  // If no index is reported, and `over` does not group elements by position, the order in which a
  // set's elements are read cannot change the result. They are then read in memory order, which is
  // fastest.
  if (!request.with_indices && !has_groups) {
    for (Loop& loop : plan.elements) loop = forwards(loop, plan.origin);
    sort_and_merge(plan.elements);
  }
  return plan;
}

}  // namespace argpeak::core
