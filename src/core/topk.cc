#include "core/topk.h"

#include "argpeak/errors.h"
#include "core/dtype.h"
#include "core/message.h"

namespace argpeak::core {
namespace {

Dims shape_with_k(Dims shape, std::int64_t k, std::int64_t listed_axis) {
  const std::size_t axis = checked_axis(listed_axis, shape.size());
  if (k < 0 || k > shape[axis]) {
    fail<ValueError>("k is ", k, ", but must be from 0 to ", shape[axis], ", the length of axis ",
                     axis);
  }
  shape[axis] = k;
  return shape;
}

}  // namespace

TopK::TopK(const View& x, std::int64_t k, const TopKOptions& options, Outputs outputs)
    : Operation(x, shape_with_k(x.shape(), k, options.axis), false),
      axis_(checked_axis(options.axis, x.rank())),
      order_(options.order),
      nan_(options.nan),
      ties_(options.ties) {
  check_rules(nan_, ties_);
  if (order_ > Order::absmin) {
    fail<ValueError>("order must be 'max', 'min', 'absmax' or 'absmin', not ",
                     static_cast<int>(order_));
  }
  add_output(is_abs(order_) ? magnitude_of(x.dtype()) : x.dtype(), outputs);
  add_output(
      checked_index_dtype(options.index_dtype, outputs, 1, x.shape()[axis_] - 1, key().omits_nan),
      outputs);
  check_apart(outputs, "x", x);
  choose_device(options.device);
}

Reduction TopK::as_reduction(Outputs outputs) const {
  const ReduceOptions options{.axes = axis_, .keepdims = true, .nan = nan_, .ties = ties_};
  return {input(), order_, Returns::values_and_indices, options, outputs};
}

}  // namespace argpeak::core
