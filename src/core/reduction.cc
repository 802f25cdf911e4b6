#include "core/reduction.h"

#include "argpeak/errors.h"
#include "core/dtype.h"
#include "core/layout.h"
#include "core/message.h"

namespace argpeak {
namespace {

/// One bit for each reduced axis.
std::uint64_t checked_axes(const Dims& shape, const Axes& axes) {
  std::uint64_t mask = axes.is_all() ? UINT64_MAX : 0;
  for (const std::int64_t listed : axes.listed()) {
    const std::size_t axis = core::checked_axis(listed, shape.size());
    if ((mask >> axis & 1) != 0) {
      core::fail<ValueError>("axis ", axes.listed(), " repeats axis ", axis,
                             ": each may appear once");
    }
    mask |= std::uint64_t{1} << axis;
  }
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 0 && (mask >> axis & 1) != 0) {
      core::fail<ValueError>("x has shape ", shape, ", so axis ", axis,
                             " is empty: a reduced axis needs at least one element");
    }
  }
  return mask;
}

Dims shape_without(const Dims& shape, std::uint64_t reduced_axes, bool keepdims) {
  Dims result;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const bool reduced = (reduced_axes >> axis & 1) != 0;
    if (!reduced || keepdims) result.push_back(reduced ? 1 : shape[axis]);
  }
  return result;
}

}  // namespace

Dims reduced_shape(const Dims& shape, const ReduceOptions& options) {
  core::count_elements(shape, 1);
  return shape_without(shape, checked_axes(shape, options.axes), options.keepdims);
}

namespace core {

Reduction::Reduction(const View& x, std::uint64_t reduced_axes, bool keepdims)
    : Operation(x, shape_without(x.shape(), reduced_axes, keepdims), false),
      keepdims_(keepdims),
      reduced_axes_(reduced_axes) {
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (reduces(axis)) set_size_ *= x.shape()[axis];
  }
}

Reduction::Reduction(const View& x, Order order, Returns returns, const ReduceOptions& options,
                     Outputs outputs)
    : Reduction(x, checked_axes(x.shape(), options.axes), options.keepdims) {
  order_ = order;
  returns_ = returns;
  nan_ = options.nan;
  ties_ = options.ties;
  check_rules(nan_, ties_);
  const bool may_be_missing = nan_ == Nan::omit && is_float(x.dtype());
  const DType value_dtype = is_abs(order) ? magnitude_of(x.dtype()) : x.dtype();
  for (std::size_t i = 0; i < core::output_count(returns); ++i) {
    add_output(holds_indices(returns, i) ? checked_index_dtype(options.index_dtype, outputs, i,
                                                               set_size_ - 1, may_be_missing)
                                         : value_dtype,
               outputs);
  }
  check_apart(outputs, "x", x);
  choose_device(options.device);
}

const KeyRule& Reduction::key(std::size_t side) const {
  const Order opposite = order_ == Order::max ? Order::min : Order::max;
  return key_rule(input().dtype(), side == 0 ? order_ : opposite, nan_, has_indices(returns_));
}

}  // namespace core
}  // namespace argpeak
