// The C API with any numbers in its options: a call runs exactly when its shape can be asked for.
#include <array>
#include <memory>

#include "argpeak/c.h"
#include "fuzz/choices.h"

namespace argpeak::test {
namespace {

struct Exported {
  explicit Exported(const Tensor& tensor) : managed(to_dlpack<DLManagedTensor>(tensor), drop) {}
  static void drop(DLManagedTensor* tensor) { tensor->deleter(tensor); }
  operator const DLTensor*() const { return &managed->dl_tensor; }

  std::unique_ptr<DLManagedTensor, decltype(&drop)> managed;
};

/// Mostly from `low` to `high`.
std::int32_t number(Choices& choose, int low, int high) {
  return static_cast<std::int32_t>(choose.one_in(24) ? choose.huge(32) : choose.between(low, high));
}

template <typename Shape, typename Call>
void run_if_accepted(const Tensor& x, std::int32_t order, const Shape& shape_of, const Call& call) {
  std::int32_t rank = 0;
  std::array<std::int64_t, kMaxRank> lengths{};
  const argpeak_status asked = shape_of(&rank, lengths.data());
  const Dims shape(std::span(lengths).first(static_cast<std::size_t>(rank)));
  double size = 1;
  for (const std::int64_t length : shape) size *= static_cast<double>(length + 1);
  if (size > 1e5) return;
  const Exported values(
      Tensor(order >= ARGPEAK_ORDER_ABSMAX ? magnitude_of(x.dtype()) : x.dtype(), shape));
  const argpeak_status status = call(values, Exported(Tensor(DType::int64, shape)));
  require((status == ARGPEAK_OK) == (asked == ARGPEAK_OK), argpeak_last_error());
}

void check_reduction(Choices& choose, const Tensor& x, const DLTensor* in) {
  argpeak_reduce_options options;
  argpeak_reduce_options_init(&options, sizeof(options));
  const std::array<std::int64_t, 2> axes{number(choose, -2, 2), number(choose, -2, 2)};
  options.axes = axes.data();
  options.axis_count = static_cast<std::int32_t>(choose.between(-1, 2));
  options.order = number(choose, 0, 3);
  options.over = number(choose, 0, 4);
  options.over_n = number(choose, 1, 9);
  for (std::int32_t* flag : {&options.nan, &options.ties, &options.keepdims, &options.has_axes,
                             &options.has_over, &options.over_center})
    *flag = number(choose, 0, 1);
  if (options.has_axes == 0) options.axis_count = 0;
  if (options.has_over == 0) options.over_n = options.over = 0;
  run_if_accepted(
      x, options.order, [&](auto... shape) { return argpeak_reduce_shape(in, &options, shape...); },
      [&](const auto&... out) { return argpeak_reduce(in, &options, out...); });
}

void check_pooling(Choices& choose, const Tensor& x, const DLTensor* in) {
  argpeak_pool_options options;
  argpeak_pool_options_init(&options, sizeof(options));
  options.spatial_count = number(choose, 1, 3);
  options.padding = number(choose, 0, 2);
  options.index = number(choose, 0, 2);
  for (std::int32_t* flag : {&options.order, &options.layout, &options.ceil_mode,
                             &options.has_stride, &options.has_output_size})
    *flag = number(choose, 0, 1);
  for (std::int64_t* sizes : {options.kernel, options.stride, options.dilation, options.output_size,
                              options.padding_before, options.padding_after}) {
    for (int i = 0; i < 3; ++i) sizes[i] = number(choose, 1, 3);
  }
  if (options.has_stride == 0) options.stride[0] = 0;
  if (options.has_output_size == 0) options.output_size[0] = 0;
  run_if_accepted(
      x, options.order, [&](auto... shape) { return argpeak_pool_shape(in, &options, shape...); },
      [&](const auto&... out) { return argpeak_pool(in, &options, out...); });
}

}  // namespace

void fuzz_c_api(Choices& choose) {
  const Tensor x = to_host(choose.input(choose.shape(choose.between(0, 4))).view());
  (choose.one_in(2) ? check_reduction : check_pooling)(choose, x, Exported(x));
}

}  // namespace argpeak::test
