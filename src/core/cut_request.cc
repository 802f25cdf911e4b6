// Checks and plans the calls that "cut" a set of elements: they find its k-th best element, which
// divides the k best from the rest. kth returns that element, topk_mask marks the k best with true,
// and a topk that is unsorted or has `over` lists them.
//
// A set is the elements that compete with each other: a row along one axis, the whole input, or one
// of the groups into which `over` divides a row. All these calls share one CutPlan, whose loops
// lay_out_sets() fills in. The quantiles use that function too.
#include "argpeak/errors.h"
#include "core/choices.h"
#include "core/requests.h"

namespace argpeak::core {
namespace {

/// Whether the caller has passed `over`, to divide the axis into several sets.
bool has_sets(const Over& over) { return over.index() != 0; }

/// Returns the single axis that `axes` names, counted from the front, or nothing if the call is
/// over all axes. Throws AxisError for any other list.
std::optional<std::size_t> one_axis(std::size_t rank, const Axes& axes) {
  if (axes.is_all()) return std::nullopt;
  if (axes.listed().size() != 1)
    fail<AxisError>("axis is ", axes.listed(), ", but must be one integer, or None for all axes");
  return checked_axis(axes.listed()[0], rank);
}

/// Makes the checks that kth and topk_mask share. Returns the length of the chosen axis, or the
/// size of x if the call is over all axes.
template <typename Request>
std::int64_t check_shared(const Request& request, Outputs outputs) {
  const View& x = *request.x;
  check_rules(request.options.nan, request.options.ties);
  check_choice("order", request.options.order);
  request.input().check(request.options.order, outputs);
  check_device(request.options.device, x);
  const std::optional<std::size_t> axis = one_axis(x.rank(), request.options.axes);
  return axis ? x.shape()[*axis] : x.size();
}

/// Builds the part of the plan that all three calls share. `cut` is the axis that the sets lie
/// along, or is empty if the whole input is one set.
template <typename Request>
CutPlan plan_cut(const Request& request, Outputs outputs, CutResult result,
                 std::optional<std::size_t> cut, const Over& over,
                 const OutputStrides& output_strides) {
  CutPlan plan{request.input().buffers(outputs), result,
               &request.input().ranking(request.options.order, request.options.nan),
               request.options.ties, request.k};
  std::int64_t set_count = 1;
  if (has_sets(over)) {
    // For topk, the number of sets is read from the output's shape, which has an axis for them.
    // Counting the labels again could give a number too large for the output, if another thread has
    // changed the labels since the check. The result of topk_mask has the shape of x, so there the
    // sets must be counted again, and a changed count cannot overrun it.
    const std::size_t axis = cut.value_or(0);
    set_count = result == CutResult::mask ? count_sets(over, request.x->shape()[axis])
                                          : outputs[0]->shape()[axis];
  }
  const std::uint64_t cut_axes = cut ? std::uint64_t{1} << *cut : UINT64_MAX;
  lay_out_sets(request.input(), cut_axes, over, set_count, output_strides, plan);
  return plan;
}

}  // namespace

void lay_out_sets(const MaskedInput& input, std::uint64_t cut_axes, const Over& over,
                  std::int64_t set_count, const OutputStrides& output_strides, CutPlan& plan) {
  const View& x = *input.x;
  for (std::size_t axis = x.rank(); axis-- > 0;) {
    if (x.shape()[axis] == 1) continue;
    // If x has no elements, its strides have not been checked and may be anything. The loop then
    // gets steps of 0 instead.
    Loop loop = x.size() != 0 ? input.loop_along(axis) : Loop{x.shape()[axis], {}};
    const bool is_cut = (cut_axes >> axis & 1) != 0;
    // A step along a cut axis stays within one set, so it does not move to another result. The
    // exception is topk_mask, which has a result for every element.
    if (!is_cut || plan.result == CutResult::mask) loop.step.output = output_strides(axis);
    if (is_cut) {
      append_merging(plan.elements, loop);
    } else {
      plan.lines.push_back(forwards(loop, plan.origin));
    }
  }
  if (plan.elements.empty()) plan.elements.push_back({1, {}});
  sort_and_merge(plan.lines);
  plan.block_length = iteration_count(plan.elements);
  if (!has_sets(over)) return;
  plan.form = static_cast<SetForm>(over.index());
  plan.set_count = set_count;
  if (const View* list = list_in(over)) plan.list = list_of(*list);
  if (const auto* form = std::get_if<Blocks>(&over))
    plan.block_length = std::min(form->n, plan.block_length);
}

std::int64_t count_ranked_sets(const Over& over, std::int64_t length, std::int64_t k,
                               Outputs outputs) {
  if (static_cast<SetForm>(over.index()) > SetForm::labels)
    throw ValueError("over must be Blocks, Offsets or Labels here, whose sets do not overlap");
  if (k < 0) fail<ValueError>("k is ", k, ", but must be 0 or more");
  const std::int64_t count = count_sets(over, length);
  if (const View* list = list_in(over)) check_apart(outputs, "over", *list);
  return count;
}

Results check(const KthRequest& request, Outputs outputs) {
  const View& x = *request.x;
  const KthOptions& options = request.options;
  const std::int64_t length = check_shared(request, outputs);
  Results results{reduced_shape(x.shape(), {.axes = options.axes, .keepdims = options.keepdims})};
  checked_k(request.k, 1, length, one_axis(x.rank(), options.axes));
  results.add_values(x, value_dtype(x.dtype(), options.order), outputs);
  if (request.with_indices) {
    results.add_indices(x, options.index_dtype, length - 1,
                        request.input().may_lack_winners(options.nan), outputs);
  }
  return results;
}

CutPlan plan(const KthRequest& request, Outputs outputs) {
  const std::optional<std::size_t> cut = one_axis(request.x->rank(), request.options.axes);
  return plan_cut(request, outputs, CutResult::kth, cut, {}, [&](std::size_t axis) {
    // Without keepdims the results lack the cut axis, so the axes after it move one place forward.
    return strides_at(outputs, axis > cut && !request.options.keepdims ? axis - 1 : axis);
  });
}

Results check(const TopKMaskRequest& request, Outputs outputs) {
  const View& x = *request.x;
  const TopKMaskOptions& options = request.options;
  const std::int64_t length = check_shared(request, outputs);
  if (!has_sets(options.over)) {
    checked_k(request.k, 0, length, one_axis(x.rank(), options.axes));
  } else {
    count_ranked_sets(options.over, x.shape()[axis_of_sets(x.rank(), options.axes)], request.k,
                      outputs);
  }
  Results results{.shape = x.shape(), .follow_input = true};
  results.add_values(x, DType::boolean, outputs);
  return results;
}

CutPlan plan(const TopKMaskRequest& request, Outputs outputs) {
  return plan_cut(request, outputs, CutResult::mask,
                  one_axis(request.x->rank(), request.options.axes), request.options.over,
                  [&](std::size_t axis) { return strides_at(outputs, axis); });
}

CutPlan plan_as_cut(const TopKRequest& request, Outputs outputs) {
  const TopKOptions& options = request.options;
  const std::size_t cut = checked_axis(options.axis, request.x->rank());
  // With `over`, the cut axis becomes two axes of the results, one for the sets and one for each
  // set's k best. So an axis of x after the cut axis is axis + 1 in the results.
  const std::size_t added_axes = has_sets(options.over) ? 1 : 0;
  CutPlan plan = plan_cut(
      request, outputs, options.sorted ? CutResult::best_first : CutResult::index_order, cut,
      options.over,
      [&](std::size_t axis) { return strides_at(outputs, axis > cut ? axis + added_axes : axis); });
  if (plan.set_count > 1) plan.set_step.output = strides_at(outputs, cut);
  plan.place_step.output = strides_at(outputs, cut + added_axes);
  return plan;
}

}  // namespace argpeak::core
