// Checks the arguments of most_likely, log_probabilities and sample, and turns them into plans,
// which are loops over memory for a back end to run (see softmax_plan.h).
//
// A set is one row of logits, and a token is a position in that row. A setting, such as the
// temperature, is one number or an array with a number for each set. A set's ordinal is its number
// among all the sets, in C order, and serves to look up its entry in such an array.
#include <cmath>

#include "argpeak/errors.h"
#include "core/choices.h"
#include "core/odometer.h"
#include "core/requests.h"

namespace argpeak::core {
namespace {

constexpr SettingRule kTemperature{"temperature", 1, 0, HUGE_VAL, false, "0 or more"};
constexpr SettingRule kTopK{"top_k",  0,    -1,
                            HUGE_VAL, true, "a whole number from 1 up, or 0 or -1 to keep all"};
constexpr SettingRule kTopP{"top_p", 1, 0, 1, false, "from 0 to 1"};
constexpr SettingRule kMinP{"min_p", 0, 0, 1, false, "from 0 to 1"};

/// Makes the checks that most_likely, log_probabilities and sample share. Returns the axis along
/// which a row of logits lies, counted from the front.
template <typename Request>
std::size_t check_logits(const Request& request, Outputs outputs) {
  const View& x = *request.x;
  if (!is_float(x.dtype()) && size_of(x.dtype()) > 2) {
    fail<TypeError>("logits has dtype ", x.dtype(),
                    ", but must be a float or an integer of up to 16 bits: convert it first");
  }
  const std::size_t axis = checked_axis(request.options.axis, x.rank());
  request.input().check(Order::max, outputs, "logits");
  check_device(request.options.device, x);
  return axis;
}

Dims without_axis(const Dims& entries, std::size_t axis) {
  Dims rest;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (i != axis) rest.push_back(entries[i]);
  }
  return rest;
}

void check_axis_has_logits(const Dims& shape, std::size_t axis) {
  if (shape[axis] == 0)
    fail<ValueError>("logits has shape ", shape, ", but axis ", axis, " must not be empty");
}

template <typename Request>
SettingShapes setting_shapes(const Request& request, bool result_has_axis) {
  const std::size_t axis = checked_axis(request.options.axis, request.x->rank());
  return {without_axis(request.x->shape(), axis), result_has_axis, axis};
}

SetValues temperatures_of(const LikelyRequest& request) {
  return {request.options.temperature, kTemperature,
          setting_shapes(request, request.options.k.has_value())};
}

SetValues temperatures_of(const LogProbabilityRequest& request) {
  return {request.options.temperature, kTemperature,
          setting_shapes(request, request.indices->rank() == request.x->rank())};
}

/// Checks and copies the four settings, and returns them in the order of SamplePlan's fields.
std::array<SetValues, 4> settings_of(const SampleRequest& request) {
  const SampleOptions& options = request.options;
  const SettingShapes shapes = setting_shapes(request, false);
  return {{{options.temperature, kTemperature, shapes},
           {options.top_k, kTopK, shapes},
           {options.top_p, kTopP, shapes},
           {options.min_p, kMinP, shapes}}};
}

/// Reads one entry of log_probabilities' `indices`, where -1 means "no token". An unsigned type
/// cannot hold -1, so its highest value, such as 255 for uint8, is read as -1. The exception is a
/// row whose `length` is so great that this value is a real index.
std::int64_t load_given_index(const Buffer& indices, std::int64_t offset, std::int64_t length) {
  const std::int64_t index =
      load_index(indices.data() + offset, indices.width, is_signed_integer(indices.dtype));
  return index == all_ones(indices.width) && index >= length ? -1 : index;
}

void check_given_indices(const View& x, const View& indices, std::size_t axis, Outputs outputs) {
  if (!is_integer(indices.dtype()))
    fail<TypeError>("indices has dtype ", indices.dtype(), ", but must hold integers");
  const Dims sets = without_axis(x.shape(), axis);
  const bool has_axis = indices.rank() == x.rank();
  if ((has_axis ? without_axis(indices.shape(), axis) : indices.shape()) != sets) {
    fail<ValueError>("indices has shape ", indices.shape(), ", but logits has shape ", x.shape(),
                     ", so it must have shape ", sets,
                     ", or that of logits with any length along axis ", axis);
  }
  check_is_with(x, "indices", indices);
  check_apart(outputs, "indices", indices);
  if (!indices.memory().queue.is_host()) return;
  const Buffer buffer(indices);
  const std::int64_t length = x.shape()[axis];
  const Loops loops = loops_over(indices);
  Odometer each(loops, {}, 0);
  for (std::int64_t i = 0; i < indices.size(); ++i, each.advance()) {
    const std::int64_t index = load_given_index(buffer, each.offsets().input, length);
    if (index < -1 || index >= length) {
      fail<ValueError>("indices", subscript_of(indices.shape(), i), " is ", index,
                       ", but must be from 0 to ", length - 1, ", or -1 for no token");
    }
  }
}

/// Returns the stride of `view` along the axis that corresponds to axis number `axis` of the logits
/// x. `view` has either all of x's axes, or all but the axis `dropped`. Its stride along an axis
/// that it lacks is 0.
std::int64_t stride_beside(const View& x, const View& view, std::size_t axis, std::size_t dropped) {
  if (view.rank() == x.rank() || axis < dropped) return view.strides()[axis];
  return axis == dropped ? 0 : view.strides()[axis - 1];
}

/// Fills in the plan's loop along a row and its loops over the rows. A loop's two output steps are
/// taken from the strides of `first` and `second`. If `numbers_sets` is true, the loops also count
/// the sets' ordinals. That is optional because the ordinal steps can keep two loops from being
/// merged.
template <typename Request, typename Plan>
void add_loops(const Request& request, const View& first, const View& second, bool numbers_sets,
               Plan& plan) {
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
      loop.step.ordinal = numbers_sets ? later_sets : 0;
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
  const Loops loops = loops_over(uniform);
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
  if (!options.k) check_axis_has_logits(x.shape(), axis);
  // This call is made only for its checks: it throws if a temperature is invalid.
  temperatures_of(request);
  Results results{options.k ? x.shape() : without_axis(x.shape(), axis)};
  if (options.k) results.shape[axis] = checked_k(*options.k, 0, x.shape()[axis], axis);
  results.add_values(x, DType::float32, outputs);
  results.add_indices(x, options.index_dtype, x.shape()[axis] - 1, request.where != nullptr,
                      outputs);
  return results;
}

LikelyPlan plan(const LikelyRequest& request, Outputs outputs) {
  const LikelyOptions& options = request.options;
  LikelyPlan plan{request.input().buffers(outputs), temperatures_of(request), options.log,
                  options.ties, options.k.value_or(1)};
  add_loops(request, *outputs[0], *outputs[1], !plan.temperature.is_same_for_all(), plan);
  return plan;
}

std::int64_t GivenIndices::at(std::int64_t ordinal, std::int64_t place) const {
  return load_given_index(buffer, layout.offset_of(ordinal) + place * place_step, length);
}

Results check(const LogProbabilityRequest& request, Outputs outputs) {
  const View& x = *request.x;
  const std::size_t axis = check_logits(request, outputs);
  check_axis_has_logits(x.shape(), axis);
  check_given_indices(x, *request.indices, axis, outputs);
  temperatures_of(request);
  Results results{request.indices->shape()};
  results.add_values(x, DType::float32, outputs);
  if (request.with_ranks)
    results.add_indices(x, request.options.index_dtype, x.shape()[axis] - 1, true, outputs);
  return results;
}

LikelyPlan plan(const LogProbabilityRequest& request, Outputs outputs) {
  const View& indices = *request.indices;
  const Dims& shape = request.x->shape();
  const std::size_t axis = checked_axis(request.options.axis, shape.size());
  const bool has_axis = indices.rank() == shape.size();
  const Dims set_strides = has_axis ? without_axis(indices.strides(), axis) : indices.strides();
  LikelyPlan plan{request.input().buffers(outputs),
                  temperatures_of(request),
                  true,
                  Ties::first,
                  has_axis ? indices.shape()[axis] : 1,
                  {indices, SetLayout(without_axis(shape, axis), set_strides),
                   has_axis ? indices.strides()[axis] : 0, shape[axis]}};
  add_loops(request, *outputs[0], *outputs.back(), true, plan);
  // Without ranks the call has one output, and add_loops() was given it twice. The offsets for the
  // second output are therefore reset to 0 below.
  if (request.with_ranks) return plan;
  plan.origin.output[1] = 0;
  plan.along.step.output[1] = 0;
  for (Loop& loop : plan.sets) loop.step.output[1] = 0;
  return plan;
}

Results check(const SampleRequest& request, Outputs outputs) {
  const View& x = *request.x;
  const SampleOptions& options = request.options;
  const std::size_t axis = check_logits(request, outputs);
  check_axis_has_logits(x.shape(), axis);
  // This call is made only for its checks: it throws if a setting is invalid.
  settings_of(request);
  Results results{without_axis(x.shape(), axis)};
  results.add_indices(x, options.index_dtype, x.shape()[axis] - 1, !options.check, outputs);
  if (request.uniform != nullptr) check_uniform(*request.uniform, results.shape, outputs);
  return results;
}

SamplePlan plan(const SampleRequest& request, Outputs outputs) {
  const View& x = *request.x;
  const SampleOptions& options = request.options;
  const std::size_t axis = checked_axis(options.axis, x.rank());
  auto [temperature, top_k, top_p, min_p] = settings_of(request);
  SamplePlan plan{request.input().buffers(outputs),
                  *request.uniform,
                  std::move(temperature),
                  std::move(top_k),
                  std::move(top_p),
                  std::move(min_p),
                  options.check,
                  x.shape(),
                  axis};
  add_loops(request, *outputs[0], *request.uniform, true, plan);
  return plan;
}

}  // namespace argpeak::core
