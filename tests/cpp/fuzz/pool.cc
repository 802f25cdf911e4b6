// Operations with windows: any geometry, with strides, dilations and padding far beyond the input.
#include <algorithm>
#include <cmath>

#include "fuzz/choices.h"
#include "support/pool_reference.h"
#include "support/select_reference.h"

namespace argpeak::test {
namespace {

constexpr double kMostWork = 60'000;

/// The reference counts windows in doubles, which are exact this far.
std::int64_t distance(Choices& choose, std::int64_t least) {
  if (choose.one_in(12)) return std::max(choose.huge(38), least);
  return choose.between(least, choose.one_in(4) ? 20 : least + 1);
}

/// The gradients are small integers, whose sums have the same bits everywhere.
template <typename Backward>
void check_gradient(Choices& choose, const View& x, const Geometry& geometry, const View& indices,
                    const Backward& backward) {
  const Tensor grad(DType::float32, indices.shape());
  for (std::int64_t i = 0; i < grad.size(); ++i)
    grad.data<float>()[i] = static_cast<float>(i % 7 + 1);
  choose.expect_same(
      {{DType::float32, x.shape()}},
      [&](const auto& out) { unpool(grad, indices, geometry, true, out[0]); },
      [&](const auto& out) { backward(grad, out[0]); });
}

Dims spatial_lengths(const View& x, const Geometry& geometry) {
  Dims lengths;
  for (std::size_t i = 0; i < geometry.axes.size(); ++i)
    lengths.push_back(x.shape()[geometry.first_spatial() + i]);
  return lengths;
}

void check_unpooling(Choices& choose, const View& x, const Geometry& geometry,
                     const PoolOptions& options) {
  const Dims input_size = spatial_lengths(x, geometry);
  const ValuesAndIndices won = max_pool_with_indices(x, options);
  choose.expect_same(
      {{x.dtype(), x.shape()}},
      [&](const auto& out) { unpool(won.values, won.indices, geometry, false, out[0]); },
      [&](const auto& out) { max_unpool(won.values, won.indices, input_size, out[0], options); });
  check_gradient(choose, x, geometry, won.indices, [&](const View& grad, const MutableView& out) {
    max_pool_backward(grad, won.indices, input_size, out, options);
  });
}

void check_adaptive(Choices& choose, const View& x, Geometry geometry, const PoolOptions& options) {
  const Dims& counts = options.kernel.entries();
  const AdaptivePoolOptions rules{options.layout, options.index, options.nan, options.ties};
  for (std::size_t i = 0; i < counts.size(); ++i)
    geometry.axes[i] = adaptive_windows(x.shape()[geometry.first_spatial() + i], counts[i]);
  const Dims shape = geometry.pooled_shape();
  if (size_of_shape(shape) > kMostWork / 8) return;
  choose.expect_same(
      {{x.dtype(), shape}, choose.indices(shape, x.size())},
      [&](const auto& out) {
        pool(x, geometry, Order::max, rules.nan, rules.ties, out[0], &out[1]);
      },
      [&](const auto& out) { adaptive_max_pool_with_indices(x, counts, out[0], out[1], rules); });
  if (!choose.one_in(4)) return;
  const Tensor indices = adaptive_max_pool_with_indices(x, counts, rules).indices;
  check_gradient(choose, x, geometry, indices, [&](const View& grad, const MutableView& out) {
    adaptive_max_pool_backward(grad, indices, spatial_lengths(x, geometry), out, rules);
  });
}

void check_regular(Choices& choose, const View& x, const Geometry& geometry,
                   const PoolOptions& options) {
  const Dims shape = geometry.pooled_shape();
  const double taps = size_of_shape(options.kernel.entries());
  if (size_of_shape(shape) * taps > kMostWork) return;
  const Order order = choose.up_to(Order::min);
  std::vector<Choices::Output> outputs{{x.dtype(), shape}};
  if (!choose.one_in(3))
    outputs.push_back(choose.indices(shape, std::max(x.size(), static_cast<std::int64_t>(taps))));
  choose.expect_same(
      outputs,
      [&](const auto& out) {
        pool(x, geometry, order, options.nan, options.ties, out[0],
             out.size() == 2 ? &out[1] : nullptr);
      },
      [&](const auto& out) {
        if (out.size() == 1)
          return order == Order::max ? max_pool(x, out[0], options) : min_pool(x, out[0], options);
        if (order == Order::max) return max_pool_with_indices(x, out[0], out[1], options);
        min_pool_with_indices(x, out[0], out[1], options);
      });
  if (choose.one_in(4)) check_unpooling(choose, x, geometry, options);
}

}  // namespace

void fuzz_pooling(Choices& choose) {
  const std::int64_t spatial = choose.between(1, 3);
  const Layout layout = choose.up_to(Layout::channels_last);
  const Guarded input =
      choose.input(choose.shape(spatial + choose.between(0, 2) + static_cast<int>(layout)));
  const View& x = input.view();
  if (x.size() == 0) return;
  Geometry geometry{x.shape(), layout, choose.up_to(Index::window),
                    std::vector<AxisWindows>(spatial)};
  const auto form =
      choose.one_in(3) ? choose.up_to(Padding::Form::same_lower) : Padding::Form::listed;
  const bool ceil_mode = choose.one_in(3);
  std::array<Dims, 5> lists;
  auto& [kernel, stride, dilation, before, after] = lists;
  for (std::int64_t i = 0; i < spatial; ++i) {
    const std::int64_t length = x.shape()[geometry.first_spatial() + i];
    kernel.push_back(choose.between(1, choose.one_in(6) ? 200 : 4));
    stride.push_back(choose.one_in(4) ? kernel[i] : distance(choose, 1));
    dilation.push_back(choose.one_in(4) ? distance(choose, 1) : 1);
    // Padding in whole dilations or strides lets far taps land on the input.
    const std::int64_t unit =
        std::array<std::int64_t, 3>{1, dilation[i], stride[i]}[choose.between(0, 2)];
    before.push_back(unit * choose.between(0, 3) + (choose.one_in(6) ? distance(choose, 0) : 0));
    after.push_back(choose.one_in(3) ? distance(choose, 0) : before[i]);
    const std::int64_t room = length + before[i] + after[i] - dilation[i] * (kernel[i] - 1);
    if (std::max(room, length) / stride[i] > static_cast<std::int64_t>(kMostWork) / kernel[i])
      return;
    geometry.axes[i] = regular_windows(length, kernel[i], stride[i], dilation[i],
                                       {before[i], after[i]}, form, ceil_mode);
  }
  const std::array paddings{Padding::listed(before, after), Padding::same(), Padding::same_lower()};
  const PoolOptions options{kernel,
                            stride,
                            paddings[static_cast<std::size_t>(form)],
                            dilation,
                            ceil_mode,
                            layout,
                            geometry.index,
                            choose.up_to(Nan::omit),
                            choose.up_to(Ties::last)};
  if (geometry.index != Index::window && choose.one_in(8))
    return check_adaptive(choose, x, geometry, options);
  if (std::ranges::any_of(geometry.axes, &AxisWindows::empty))
    return require(is_refused([&] { max_pool(x, options); }),
                   "a window that cannot fit was accepted");
  check_regular(choose, x, geometry, options);
}

void fuzz_peaks(Choices& choose) {
  const std::int64_t spatial = choose.between(1, 3);
  PeakOptions options{.per = choose.up_to(Per::sample),
                      .layout = choose.up_to(Layout::channels_last),
                      .ties = choose.up_to(Ties::last)};
  const Guarded input =
      choose.input(choose.shape(spatial + choose.between(0, 2) + static_cast<int>(options.layout)));
  const View& x = input.view();
  Dims window;
  const bool is_wide = choose.one_in(4);
  for (std::int64_t i = 0; i < spatial; ++i)
    window.push_back(
        2 * (is_wide ? choose.between(5, 10) : choose.between(0, choose.one_in(6) ? 60 : 2)) + 1);
  if (x.size() == 0 || size_of_shape(x.shape()) * size_of_shape(window) > 2 * kMostWork) return;
  if (choose.one_in(2)) options.k = choose.one_in(8) ? choose.huge(62) + 2 : choose.between(0, 50);
  if (choose.one_in(2))
    options.threshold = std::ldexp(static_cast<long double>(choose.between(-3, 3)),
                                   static_cast<int>(choose.between(-160, 160)));
  require(listed(find_peaks(x, window, options)) == peaks_of(x, window, options),
          "other peaks in " + describe(x));
}

/// No reference reaches these sizes. A call must be refused or must run, without overflow.
void fuzz_extreme_sizes(Choices& choose) {
  const auto any = [&](std::int64_t count) {
    Dims entries;
    while (count-- > 0)
      entries.push_back(choose.one_in(2) ? choose.huge(64) : choose.between(1, 3));
    return entries;
  };
  const std::int64_t rank = choose.between(1, 3);
  const PoolOptions options{any(rank),
                            any(rank),
                            Padding::listed(any(rank), any(rank)),
                            any(rank),
                            choose.one_in(2),
                            Layout::channels_first,
                            choose.up_to(Index::window)};
  const Guarded input = choose.input(choose.shape(rank));
  const View& x = input.view();
  is_refused([&] { View(x.data(), x.dtype(), any(rank), choose.one_in(2) ? any(rank) : Dims()); });
  is_refused([&] { reduced_shape(any(rank), {.axes = 0}); });
  is_refused([&] { pooled_shape(any(rank), options); });
  if (size_of_shape(x.shape()) > 1'500) return;
  is_refused([&] { find_peaks(x, any(rank)); });
  is_refused([&] {
    if (size_of_shape(pooled_shape(x.shape(), options)) > 100) return;
    const ValuesAndIndices won = max_pool_with_indices(x, options);
    require(!is_refused([&] { max_unpool(won.values, won.indices, x.shape(), options); }),
            "a pooling's own indices were refused");
  });
}

}  // namespace argpeak::test
