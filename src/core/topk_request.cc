// Checks the arguments of topk, and turns them into a plan, which is loops over memory for a back
// end to run (see select_plan.h). cut_request.cc makes the plan for unsorted results and for the
// option `over`.
#include "argpeak/errors.h"
#include "core/choices.h"
#include "core/requests.h"

namespace argpeak::core {

Results check(const TopKRequest& request, Outputs outputs) {
  const View& x = *request.x;
  const TopKOptions& options = request.options;
  const std::size_t axis = checked_axis(options.axis, x.rank());
  const std::int64_t length = x.shape()[axis];
  check_rules(options.nan, options.ties);
  check_choice("order", options.order);
  const bool has_sets = options.over.index() != 0;
  Results results;
  for (std::size_t i = 0; i < x.rank(); ++i) {
    if (i == axis && has_sets)
      results.shape.push_back(count_ranked_sets(options.over, length, request.k, outputs));
    results.shape.push_back(i == axis ? request.k : x.shape()[i]);
  }
  if (!has_sets) checked_k(request.k, 0, length, axis);
  results.add_values(x, value_dtype(x.dtype(), options.order), outputs);
  results.add_indices(x, options.index_dtype, length - 1,
                      has_sets || request.input().may_lack_winners(options.nan), outputs);
  request.input().check(options.order, outputs);
  check_device(options.device, x);
  return results;
}

TopKPlan plan(const TopKRequest& request, Outputs outputs) {
  const View& x = *request.x;
  const TopKOptions& options = request.options;
  const MaskedInput input = request.input();
  TopKPlan plan{input.buffers(outputs), &input.ranking(options.order, options.nan), options.ties,
                request.k};
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    const std::array steps{outputs[0]->strides()[axis], outputs[1]->strides()[axis]};
    Loop loop = input.loop_along(axis);
    if (axis == checked_axis(options.axis, x.rank())) {
      loop.step.ordinal = 1;
      plan.along = forwards(loop, plan.origin);
      plan.place_step.output = steps;
    } else if (x.shape()[axis] > 1) {
      loop.step.output = steps;
      plan.rows.push_back(forwards(loop, plan.origin));
    }
  }
  sort_and_merge(plan.rows);
  return plan;
}

}  // namespace argpeak::core
