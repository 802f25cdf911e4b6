// Pooling, unpooling and the backward pass against the reference, bit for bit.
#include <cmath>
#include <vector>

#include "api/run.h"
#include "support/conformance.h"
#include "support/pool_reference.h"

namespace argpeak::test {
namespace {

/// Bounds for random geometry.
struct Limits {
  std::int64_t spatial;
  std::int64_t length;
  std::int64_t kernel;
  std::int64_t stride;
  std::int64_t dilation = 1;
  /// As a multiple of half the window.
  std::int64_t padding = 1;
  std::int64_t channels = 3;
  bool is_adaptive = false;
  /// The most along the innermost of the leading axes.
  std::int64_t planes = 3;
  bool is_square = false;
};

struct Case {
  Geometry geometry;
  PoolOptions options;
  Dims input_size;
  Dims output_size;
  bool is_adaptive;

  AdaptivePoolOptions adaptive() const {
    return {options.layout, options.index, options.nan, options.ties};
  }
};

class PoolProperty : public Conformance {
 protected:
  void check(int times, const Limits& limits) {
    for (int i = 0; i < times; ++i) {
      if (skips_case()) continue;
      const Case one = draw(limits);
      const PoolOptions& o = one.options;
      SCOPED_TRACE(testing::Message()
                   << "kernel " << describe(o.kernel.entries()) << " stride "
                   << describe(o.stride.entries()) << " dilation " << describe(o.dilation.entries())
                   << " before " << describe(o.padding.before().entries()) << " form "
                   << static_cast<int>(o.padding.form()) << " layout " << static_cast<int>(o.layout)
                   << " index " << static_cast<int>(o.index) << " nan " << static_cast<int>(o.nan)
                   << " ties " << static_cast<int>(o.ties));
      const Guarded x(Conformance::dtype(), one.geometry.shape,
                      placement(Conformance::dtype(), one.geometry.shape, true));
      fill_awkwardly(random, x.view());
      if (sometimes()) keep_few_nans(x.view());
      check_forward(one, x);
      if (random.one_in(4) && can_unpool()) check_backward(one, x);
    }
  }

 private:
  /// Any NaN sends its tile down the exact path, which would leave the other untested.
  void keep_few_nans(const MutableView& x) {
    const Format format(x.dtype());
    const bool keeps_zeros = sometimes();
    Dims at = origin_of(x.shape());
    do {
      const Bits bits = read(x, at);
      if ((format.is_nan(bits) || (bits == format.sign && !keeps_zeros)) && !random.one_in(2000))
        write(x, at, bits & 1);
    } while (advance(at, x.shape()));
  }

  Case draw(const Limits& limits) {
    constexpr double kMostWork = 200'000;
    for (;;) {
      Case one = draw_any(limits);
      double work = 1;
      for (const std::int64_t length : one.geometry.pooled_shape())
        work *= static_cast<double>(length);
      if (work == 0) continue;
      for (const AxisWindows& axis : one.geometry.axes) work *= static_cast<double>(axis[0].size());
      if (work < kMostWork) return one;
    }
  }

  Case draw_any(const Limits& limits) {
    const Layout layout =
        limits.channels > 8 || sometimes() ? Layout::channels_last : Layout::channels_first;
    const auto index = static_cast<Index>(between(0, limits.is_adaptive ? 2 : 3));
    Case one{{{}, layout, index, {}}, {}, {}, {}, limits.is_adaptive};
    const auto form =
        sometimes() ? static_cast<Padding::Form>(between(1, 2)) : Padding::Form::listed;
    const bool ceil_mode = sometimes();
    const bool is_padded = !sometimes();
    Dims& shape = one.geometry.shape;
    for (std::int64_t leading = between(0, 2); leading > 0; --leading)
      shape.push_back(between(1, leading == 1 ? limits.planes : 3));
    std::array<Dims, 5> lists;
    auto& [kernel, stride, dilation, before, after] = lists;
    for (std::int64_t i = 0; i < limits.spatial; ++i) {
      const std::int64_t length = between(1, limits.length);
      kernel.push_back(limits.is_square && i > 0 ? kernel[0] : between(1, limits.kernel));
      stride.push_back(limits.stride == 0 ? kernel.back() : between(1, limits.stride));
      dilation.push_back(between(1, limits.dilation));
      const std::int64_t most =
          is_padded ? limits.padding * kernel.back() * dilation.back() / 2 : 0;
      before.push_back(between(0, most));
      after.push_back(between(0, most));
      shape.push_back(length);
      one.input_size.push_back(length);
      one.output_size.push_back(kernel.back());
      one.geometry.axes.push_back(
          limits.is_adaptive
              ? adaptive_windows(length, kernel.back())
              : regular_windows(length, kernel.back(), stride.back(), dilation.back(),
                                {before.back(), after.back()}, form, ceil_mode));
    }
    if (layout == Layout::channels_last) shape.push_back(between(1, limits.channels));
    const std::array<Padding, 3> paddings{Padding::listed(before, after), Padding::same(),
                                          Padding::same_lower()};
    one.options = {kernel,
                   stride,
                   paddings[static_cast<std::size_t>(form)],
                   dilation,
                   ceil_mode,
                   layout,
                   index,
                   random.among({Nan::propagate, Nan::omit}),
                   random.among({Ties::first, Ties::last})};
    return one;
  }

  Placement placement(DType dtype, const Dims& shape, bool may_broadcast) {
    return random.one_in(4) ? any_order(random, dtype, shape, may_broadcast)
                            : c_order(random, dtype, shape);
  }

  DType index_dtype(const Case& one, const View& x) {
    std::int64_t taps = 1;
    for (const AxisWindows& axis : one.geometry.axes) taps *= std::ssize(axis[0]);
    return index_dtype_for(one.options.index == Index::window ? taps : x.size());
  }

  void check_forward(const Case& one, const Guarded& x) {
    const Dims shape = one.geometry.pooled_shape();
    const Order order = one.is_adaptive || !sometimes() ? Order::max : Order::min;
    std::vector<Output> outputs{
        {Conformance::dtype(), shape, placement(Conformance::dtype(), shape, false)}};
    if (!sometimes()) {
      const DType dtype = index_dtype(one, x.view());
      outputs.push_back({dtype, shape, placement(dtype, shape, false)});
    }
    const bool gives_winners = outputs.size() == 1 && !one.is_adaptive && sometimes();
    const auto reference = [&](const Views& in, const Views& out) {
      const Tensor unwanted(DType::int64, shape);
      pool(in[0], one.geometry, order, one.options.nan, one.options.ties, out[0],
           out.size() == 2 ? &out[1]
           : gives_winners ? &unwanted
                           : nullptr);
    };
    expect_same(
        {&x}, outputs, reference,
        [&](const Views& in, const Views& out) {
          cpu::force_method(static_cast<cpu::PoolMethod>(method));
          if (gives_winners)
            return api::into(core::PoolRequest{.x = &in[0],
                                               .order = order,
                                               .with_indices = false,
                                               .options = one.options,
                                               .gives_winners = true},
                             out[0]);
          if (out.size() == 1) {
            if (one.is_adaptive)
              return adaptive_max_pool(in[0], one.output_size, out[0], one.adaptive());
            return order == Order::max ? max_pool(in[0], out[0], one.options)
                                       : min_pool(in[0], out[0], one.options);
          }
          if (one.is_adaptive)
            return adaptive_max_pool_with_indices(in[0], one.output_size, out[0], out[1],
                                                  one.adaptive());
          if (order == Order::max) return max_pool_with_indices(in[0], out[0], out[1], one.options);
          min_pool_with_indices(in[0], out[0], out[1], one.options);
        },
        static_cast<int>(cpu::PoolMethod::elements) + 1);
  }

  void check_backward(const Case& one, const Guarded& x) {
    const DType dtype = Conformance::dtype();
    const bool is_float = can_add();
    if (one.is_adaptive && !is_float) return;
    const bool adds = one.is_adaptive || (is_float && !sometimes());
    const Dims shape = one.geometry.pooled_shape();
    const DType index_type = index_dtype(one, x.view());
    const Guarded values(dtype, shape, placement(dtype, shape, false));
    const Guarded indices(index_type, shape, placement(index_type, shape, false));
    pool(x.view(), one.geometry, Order::max, one.options.nan, one.options.ties, values.view(),
         &indices.view());
    if (adds) {
      // Sizes far apart make the order of a sum, and its rounding, show.
      Dims at = origin_of(shape);
      do {
        const double gradient = std::ldexp(static_cast<double>(between(-99999, 99999)) / 3,
                                           static_cast<int>(between(-38, 0)));
        write(values.view(), at, nearest_bits(gradient, dtype));
      } while (advance(at, shape));
    }
    const auto reference = [&](const Views& in, const Views& out) {
      unpool(in[0], in[1], one.geometry, adds, out[0]);
    };
    expect_same(
        {&values, &indices}, {output(dtype, one.geometry.shape)}, reference,
        [&](const Views& in, const Views& out) {
          cpu::force_unpool_method(static_cast<cpu::UnpoolMethod>(method));
          if (one.is_adaptive)
            return adaptive_max_pool_backward(in[0], in[1], one.input_size, out[0], one.adaptive());
          if (adds) return max_pool_backward(in[0], in[1], one.input_size, out[0], one.options);
          max_unpool(in[0], in[1], one.input_size, out[0], one.options);
        },
        static_cast<int>(cpu::UnpoolMethod::boxes) + 1);
  }
};

TEST_P(PoolProperty, SmallWindows) {
  check(80, {.spatial = 1, .length = 300, .kernel = 5, .stride = 5, .dilation = 2});
  check(80, {.spatial = 2, .length = 40, .kernel = 3, .stride = 2});
  check(40,
        {.spatial = 2, .length = 70, .kernel = 3, .stride = 2, .channels = 1, .is_square = true});
  check(40, {.spatial = 2, .length = 20, .kernel = 5, .stride = 4, .dilation = 3});
  check(40, {.spatial = 3, .length = 9, .kernel = 3, .stride = 3, .dilation = 2});
}

TEST_P(PoolProperty, LongRowsOfSmallWindows) {
  check(60, {.spatial = 1, .length = 700, .kernel = 4, .stride = 2, .channels = 1});
  check(20, {.spatial = 1, .length = 900, .kernel = 4, .stride = 0, .channels = 1});
  check(20, {.spatial = 2, .length = 140, .kernel = 3, .stride = 2, .channels = 1});
}

TEST_P(PoolProperty, SeveralTiles) {
  check(3, {.spatial = 1, .length = 30000, .kernel = 4, .stride = 4});
  check(4, {.spatial = 2, .length = 260, .kernel = 3, .stride = 2});
  check(3, {.spatial = 3, .length = 50, .kernel = 2, .stride = 2});
}

TEST_P(PoolProperty, ManyChannels) {
  check(30, {.spatial = 2, .length = 7, .kernel = 3, .stride = 2, .dilation = 2, .channels = 150});
  check(20, {.spatial = 2, .length = 12, .kernel = 3, .stride = 3, .channels = 90});
  check(10, {.spatial = 3, .length = 5, .kernel = 2, .stride = 2, .channels = 90});
  check(3, {.spatial = 1, .length = 700, .kernel = 4, .stride = 3, .channels = 40});
  check(5, {.spatial = 1, .length = 4, .kernel = 3, .stride = 2, .channels = 2200});
  check(
      8,
      {.spatial = 2, .length = 14, .kernel = 1, .stride = 1, .channels = 40, .is_adaptive = true});
  check(8, {.spatial = 1, .length = 24, .kernel = 24, .stride = 2, .channels = 330});
}

TEST_P(PoolProperty, ManySmallPlanes) {
  check(12, {.spatial = 2, .length = 14, .kernel = 3, .stride = 3, .channels = 1, .planes = 140});
  check(6, {.spatial = 1, .length = 40, .kernel = 16, .stride = 4, .channels = 1, .planes = 200});
  check(6, {.spatial = 2,
            .length = 12,
            .kernel = 5,
            .stride = 1,
            .channels = 1,
            .is_adaptive = true,
            .planes = 140});
}

TEST_P(PoolProperty, LongStrides) {
  check(20, {.spatial = 1, .length = 900, .kernel = 16, .stride = 16, .channels = 1});
  check(12, {.spatial = 1, .length = 400, .kernel = 40, .stride = 9, .channels = 8});
  check(12, {.spatial = 2, .length = 90, .kernel = 8, .stride = 0, .channels = 1});
}

TEST_P(PoolProperty, SlidingWindows) {
  check(40, {.spatial = 1, .length = 900, .kernel = 120, .stride = 1, .channels = 1});
  check(40, {.spatial = 2,
             .length = 45,
             .kernel = 9,
             .stride = 1,
             .channels = 1,
             .planes = 1,
             .is_square = true});
}

TEST_P(PoolProperty, WideWindows) {
  check(25, {.spatial = 1, .length = 500, .kernel = 300, .stride = 3, .dilation = 2});
  check(15, {.spatial = 2, .length = 26, .kernel = 20, .stride = 2});
  check(30, {.spatial = 2, .length = 40, .kernel = 14, .stride = 0, .padding = 0});
}

TEST_P(PoolProperty, WindowsOfMostlyPadding) {
  check(100, {.spatial = 1, .length = 6, .kernel = 9, .stride = 7, .dilation = 9, .padding = 3});
  check(40, {.spatial = 2, .length = 4, .kernel = 5, .stride = 3, .dilation = 3, .padding = 3});
}

TEST_P(PoolProperty, Adaptive) {
  for (const std::int64_t spatial : {1, 2, 3}) {
    check(20, {.spatial = spatial,
               .length = 60 / spatial / spatial,
               .kernel = 7,
               .stride = 1,
               .is_adaptive = true});
  }
  check(
      15,
      {.spatial = 2, .length = 9, .kernel = 4, .stride = 1, .channels = 100, .is_adaptive = true});
}

ARGPEAK_CONFORMANCE_SUITE(PoolProperty);

}  // namespace
}  // namespace argpeak::test
