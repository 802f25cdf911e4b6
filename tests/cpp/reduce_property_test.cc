// Every reduction against the reference, bit for bit, on each instruction set and worker count.
#include <array>
#include <vector>

#include "support/conformance.h"

namespace argpeak::test {
namespace {

enum class Form : std::uint8_t { values, indices, with_indices, minmax, argminmax };

using One = void (*)(const View&, const MutableView&, const ReduceOptions&);
using Two = void (*)(const View&, const MutableView&, const MutableView&, const ReduceOptions&);

void call(Form form, Order order, const View& x, const Views& out, const ReduceOptions& options) {
  constexpr std::array<One, 4> kValues = {max, min, absmax, absmin};
  constexpr std::array<One, 4> kIndices = {argmax, argmin, argabsmax, argabsmin};
  constexpr std::array<Two, 4> kBoth = {max_with_indices, min_with_indices, absmax_with_indices,
                                        absmin_with_indices};
  const auto i = static_cast<std::size_t>(order);
  if (form == Form::values) kValues[i](x, out[0], options);
  if (form == Form::indices) kIndices[i](x, out[0], options);
  if (form == Form::with_indices) kBoth[i](x, out[0], out[1], options);
  if (form == Form::minmax) minmax(x, out[0], out[1], options);
  if (form == Form::argminmax) argminmax(x, out[0], out[1], options);
}

void call_reference(Form form, Order order, const View& x, const Views& out,
                    const ReduceOptions& options) {
  const MutableView* first = &out.front();
  const MutableView* second = &out.back();
  if (form == Form::values) reduce(x, order, options, first, nullptr);
  if (form == Form::indices) reduce(x, order, options, nullptr, first);
  if (form == Form::with_indices) reduce(x, order, options, first, second);
  if (form == Form::minmax) reduce(x, Order::min, options, first, nullptr);
  if (form == Form::minmax) reduce(x, Order::max, options, second, nullptr);
  if (form == Form::argminmax) reduce(x, Order::min, options, nullptr, first);
  if (form == Form::argminmax) reduce(x, Order::max, options, nullptr, second);
}

class ReduceProperty : public Conformance {
 protected:
  /// One call with random data and options.
  void check(const Dims& shape, const Axes& axes, bool any_layout) {
    if (skips_case()) return;
    const DType dtype = Conformance::dtype();
    const Guarded input(
        dtype, shape,
        any_layout ? any_order(random, dtype, shape, true) : c_order(random, dtype, shape));
    const MutableView& x = input.view();
    fill_awkwardly(random, x);
    const auto form = static_cast<Form>(random.between(0, 4));
    const auto order = static_cast<Order>(form >= Form::minmax ? 0 : random.between(0, 3));
    const ReduceOptions options{.axes = axes,
                                .keepdims = random.one_in(4),
                                .nan = random.among({Nan::propagate, Nan::omit}),
                                .ties = random.among({Ties::first, Ties::last})};

    const Dims out_shape = reduced_shape(shape, options);
    std::vector<Output> outputs;
    for (int i = 0; i < (form <= Form::indices ? 1 : 2); ++i) {
      const bool is_index = form == Form::indices || form == Form::argminmax ||
                            (form == Form::with_indices && i == 1);
      const DType value_dtype = order >= Order::absmax ? magnitude_of(dtype) : dtype;
      const std::int64_t set_size = x.size() / View(x.data(), dtype, out_shape).size();
      outputs.push_back(output(is_index ? index_dtype_for(set_size) : value_dtype, out_shape));
    }
    SCOPED_TRACE(testing::Message()
                 << "axes " << describe(axes.listed()) << " form " << static_cast<int>(form)
                 << " order " << static_cast<int>(order) << " nan " << static_cast<int>(options.nan)
                 << " ties " << static_cast<int>(options.ties));
    expect_same(
        {&input}, outputs,
        [&](const Views& in, const Views& out) {
          call_reference(form, order, in[0], out, options);
        },
        [&](const Views& in, const Views& out) {
          cpu::force_reduce_method(static_cast<cpu::ReduceMethod>(method));
          call(form, order, in[0], out, options);
        },
        static_cast<int>(cpu::ReduceMethod::matrices) + 1);
  }
};

TEST_P(ReduceProperty, VectorsOfEveryLength) {
  for (std::int64_t length = 1; length <= 530; ++length) check({length}, Axes::all(), sometimes());
}

TEST_P(ReduceProperty, LongRows) {
  for (int i = 0; i < 100; ++i) check({between(1, 3), near_boundary(7, 13)}, 1, sometimes());
  for (int i = 0; i < 10; ++i) check({near_boundary(14, 16)}, 0, sometimes());
}

TEST_P(ReduceProperty, ShortRowsOfEveryLength) {
  for (std::int64_t length = 1; length <= 260; ++length) {
    check({near_boundary(1, 6), length}, -1, sometimes());
  }
  for (int i = 0; i < 60; ++i) check({near_boundary(6, 11), between(2, 9)}, -1, sometimes());
}

TEST_P(ReduceProperty, Columns) {
  for (std::int64_t count = 1; count <= 270; ++count)
    check({between(1, 34), count}, 0, sometimes());
  for (int i = 0; i < 20; ++i) check({between(2, 10), near_boundary(9, 12)}, 0, sometimes());
  for (int i = 0; i < 20; ++i) check({near_boundary(7, 8), between(30, 300)}, 0, sometimes());
}

TEST_P(ReduceProperty, FewColumns) {
  for (int i = 0; i < 80; ++i) check({near_boundary(5, 11), between(2, 9)}, 0, sometimes());
  for (int i = 0; i < 4; ++i) check({65536 + between(-1, 2), 2}, 0, true);
  for (int i = 0; i < 80; ++i) {
    check({between(1, 90), between(2, 40), between(2, 5)}, 1, sometimes());
  }
}

TEST_P(ReduceProperty, Matrices) {
  for (int i = 0; i < 60; ++i)
    check({between(1, 150), between(2, 12), between(2, 40)}, 1, sometimes());
  for (int i = 0; i < 30; ++i)
    check({between(1, 6), between(100, 700), between(2, 20)}, 1, sometimes());
  for (int i = 0; i < 30; ++i)
    check({between(2, 30), between(2, 40), between(2, 9), between(2, 5)}, {1, 3}, sometimes());
}

TEST_P(ReduceProperty, AnyAxesInAnyLayout) {
  for (int i = 0; i < 700; ++i) {
    Dims shape;
    Dims axes;
    std::int64_t room = 6000;
    const std::int64_t rank = between(0, 6);
    for (std::int64_t axis = 0; axis < rank; ++axis) {
      shape.push_back(between(1, std::min<std::int64_t>(sometimes() ? 200 : 5, room)));
      room /= shape.back();
      if (between(0, 1) == 1) axes.push_back(sometimes() ? axis - rank : axis);
    }
    if (sometimes()) std::reverse(shape.begin(), shape.end());
    if (sometimes()) std::reverse(axes.begin(), axes.end());
    check(shape, axes, !sometimes());
  }
}

TEST_P(ReduceProperty, ManyAxesThatDoNotMerge) {
  for (int i = 0; i < 4; ++i) {
    const std::vector<int> shape(i < 2 ? 15 : 12, 2);
    Dims axes;
    for (std::int64_t axis = 0; axis < std::ssize(shape); axis += i < 2 ? 2 : 6)
      axes.push_back(axis);
    check(shape, axes, true);
  }
}

ARGPEAK_CONFORMANCE_SUITE(ReduceProperty);

}  // namespace
}  // namespace argpeak::test
