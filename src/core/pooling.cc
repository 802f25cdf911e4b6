#include "core/pooling.h"

#include "argpeak/errors.h"
#include "core/dtype.h"
#include "core/message.h"

namespace argpeak::core {

Pooling::Pooling(const View& x, Order order, bool with_indices, const PoolOptions& options,
                 Outputs outputs)
    : Pooling(x, Windows::regular(x.shape(), options), order, with_indices, options.nan,
              options.ties, options.index_dtype, outputs) {
  choose_device(options.device);
}

Pooling::Pooling(const View& x, const PerAxis& output_size, bool with_indices,
                 const AdaptivePoolOptions& options, Outputs outputs)
    : Pooling(x, Windows::adaptive(x.shape(), output_size, options), Order::max, with_indices,
              options.nan, options.ties, options.index_dtype, outputs) {
  choose_device(options.device);
}

Pooling::Pooling(const View& x, const Windows& windows, Order order, bool with_indices, Nan nan,
                 Ties ties, std::optional<DType> index_dtype, Outputs outputs)
    : Operation(x, windows.pooled_shape(), true), windows_(windows), order_(order), ties_(ties) {
  check_rules(nan, ties);
  key_ = &key_rule(x.dtype(), order, nan, with_indices);
  add_output(x.dtype(), outputs);
  if (with_indices) {
    const bool may_be_missing = key_->omits_nan || windows.has_empty_window();
    add_output(
        checked_index_dtype(index_dtype, outputs, 1, windows.largest_index(), may_be_missing),
        outputs);
  }
  check_apart(outputs, "x", x);
}

Unpooling::Unpooling(const View& values, const View& indices, const PerAxis& input_size,
                     Overlap overlap, const PoolOptions& options, Outputs outputs)
    : Unpooling(values, indices, Windows::regular_behind(indices.shape(), input_size, options),
                overlap, outputs) {
  choose_device(options.device);
}

Unpooling::Unpooling(const View& grad, const View& indices, const PerAxis& input_size,
                     const AdaptivePoolOptions& options, Outputs outputs)
    : Unpooling(grad, indices, Windows::adaptive_behind(indices.shape(), input_size, options),
                Overlap::add, outputs) {
  choose_device(options.device);
}

Unpooling::Unpooling(const View& values, const View& indices, const Windows& windows,
                     Overlap overlap, Outputs outputs)
    : Operation(values, windows.input_shape(), true),
      indices_(&indices),
      windows_(windows),
      overlap_(overlap) {
  const char* name = overlap == Overlap::add ? "grad" : "values";
  if (values.shape() != indices.shape()) {
    fail<ValueError>(name, " has shape ", values.shape(), ", but must match indices, of shape ",
                     indices.shape());
  }
  if (overlap == Overlap::add && !is_float(values.dtype())) {
    fail<TypeError>("grad has dtype ", values.dtype(), ", but must be a float");
  }
  check_index_dtype("the dtype of indices", indices.dtype(), windows.largest_index(), false);
  check_place("indices", indices);
  add_output(values.dtype(), outputs);
  check_apart(outputs, name, values);
  check_apart(outputs, "indices", indices);
}

std::int64_t Unpooling::missing_index() const {
  const DType dtype = indices_->dtype();
  const std::int64_t ones = all_ones(size_of(dtype));
  return !is_signed_integer(dtype) && windows_.largest_index() < ones ? ones : -1;
}

}  // namespace argpeak::core
