// Checks the arguments of pooling and unpooling, and turns them into plans, which are loops over
// memory for a back end to run (see pool_plan.h). windows.cc checks where the windows lie. A tap is
// one position within a window, and lies either on an input element or in the padding.
#include "argpeak/errors.h"
#include "core/dtype.h"
#include "core/message.h"
#include "core/requests.h"
#include "core/windows.h"

namespace argpeak::core {
namespace {

Windows windows_of(const UnpoolRequest& request) {
  return (request.is_adaptive ? Windows::adaptive_behind : Windows::regular_behind)(
      request.indices->shape(), request.input_size, request.options);
}

/// Shortens the kernel by the taps at either end that lie in the padding for every window, so that
/// a huge kernel over a small input costs little. Returns how many it dropped from the front.
std::int64_t drop_unused_taps(WindowAxis& axis) {
  if (axis.is_adaptive) return 0;
  const std::int64_t begin = axis.taps(axis.outputs - 1).begin;
  const std::int64_t end = axis.taps(0).end;
  if (begin >= end) return 0;
  // Dropping a tap from the front takes `dilation` off the front padding, `before`, which must not
  // become negative. That limit can leave one unused tap in the kernel.
  const std::int64_t dropped = std::min(begin, axis.before / axis.dilation);
  axis.before -= dropped * axis.dilation;
  axis.kernel = end - dropped;
  return dropped;
}

WindowPlan plan_windows(const Windows& windows, const View& input, const View& values,
                        const View* indices) {
  WindowPlan plan{{input, values, indices}};
  plan.spatial_count = windows.spatial_count();
  plan.counts_taps = windows.index() == Index::window;
  if (indices != nullptr) plan.largest_index = windows.largest_index();
  for (std::size_t number = input.rank(); number-- > 0;) {
    // A stride that is never used to reach an element, because its axis has length 1 or the view is
    // empty, has not been checked and may be huge. It is replaced by 0, so that later arithmetic
    // cannot overflow.
    const bool moves = input.shape()[number] > 1 && input.size() != 0;
    Offsets step{moves ? input.strides()[number] : 0,
                 {},
                 indices != nullptr ? windows.index_weight(number) : 0};
    if (values.shape()[number] > 1 && values.size() != 0) {
      step.output = {values.strides()[number], indices != nullptr ? indices->strides()[number] : 0};
    }

    const std::size_t spatial = number - windows.first_spatial();
    if (spatial < windows.spatial_count()) {
      SpatialAxis& axis = plan.axes[kMaxSpatial - windows.spatial_count() + spatial];
      static_cast<WindowAxis&>(axis) = windows.axis(spatial);
      axis.input_stride = step.input;
      axis.output_stride = step.output;
      if (plan.counts_taps) {
        axis.tap_weight = step.ordinal;
      } else {
        axis.origin_weight = step.ordinal;
      }
      // With Index::window, an index is a position in the kernel that the caller asked for. So the
      // taps that are dropped from the kernel's front are added to every index, through
      // `origin.ordinal`.
      plan.origin.ordinal += drop_unused_taps(axis) * axis.tap_weight;
    } else if (input.shape()[number] != 1) {
      plan.planes.push_back(forwards({input.shape()[number], step}, plan.origin));
    }
  }
  sort_and_merge(plan.planes);
  return plan;
}

}  // namespace

Windows windows_of(const PoolRequest& request) {
  if (request.output_size == nullptr) return Windows::regular(request.x->shape(), request.options);
  return Windows::adaptive(request.x->shape(), *request.output_size, request.options);
}

Results check(const PoolRequest& request, Outputs outputs) {
  const View& x = *request.x;
  const PoolOptions& options = request.options;
  const Windows windows = windows_of(request);
  check_rules(options.nan, options.ties);
  Results results{.shape = windows.pooled_shape(), .follow_input = true};
  results.add_values(x, x.dtype(), outputs);
  if (request.with_indices) {
    const bool omits_nan = options.nan == Nan::omit && is_float(x.dtype());
    results.add_indices(x, options.index_dtype, windows.largest_index(),
                        omits_nan || windows.has_empty_window(), outputs);
  }
  check_apart(outputs, "x", x);
  check_device(options.device, x);
  return results;
}

PoolPlan plan(const PoolRequest& request, Outputs outputs) {
  return {plan_windows(windows_of(request), *request.x, *outputs[0], second_of(outputs)),
          &key_rule(request.x->dtype(), request.order, request.options.nan,
                    request.with_indices || request.gives_winners),
          request.options.ties};
}

Results check(const UnpoolRequest& request, Outputs outputs) {
  const View& x = *request.x;
  const View& indices = *request.indices;
  const Windows windows = windows_of(request);
  const char* name = request.overlap == Overlap::add ? "grad" : "values";
  if (x.shape() != indices.shape()) {
    fail<ValueError>(name, " has shape ", x.shape(), ", but must match indices, of shape ",
                     indices.shape());
  }
  if (request.overlap == Overlap::add && (!is_float(x.dtype()) || size_of(x.dtype()) == 1))
    fail<TypeError>("grad has dtype ", x.dtype(), ", but must be a float of 16 bits or more");
  check_index_dtype("the dtype of indices", indices.dtype(), windows.largest_index(), false);
  check_is_with(x, "indices", indices);
  Results results{.shape = windows.input_shape(), .follow_input = true};
  results.add_values(x, x.dtype(), outputs);
  check_apart(outputs, name, x);
  check_apart(outputs, "indices", indices);
  check_device(request.options.device, x);
  return results;
}

UnpoolPlan plan(const UnpoolRequest& request, Outputs outputs) {
  const Windows windows = windows_of(request);
  const DType dtype = request.indices->dtype();
  const std::int64_t ones = all_ones(size_of(dtype));
  return {plan_windows(windows, *outputs[0], *request.x, request.indices), request.overlap,
          !is_signed_integer(dtype) && windows.largest_index() < ones ? ones : -1,
          request.is_result_new};
}

}  // namespace argpeak::core
