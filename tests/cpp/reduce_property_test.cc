// Every reduction against the reference, bit for bit, on each instruction set and worker count.
#include <optional>
#include <vector>

#include "support/conformance.h"

namespace argpeak::test {
namespace {

class Reductions : public Conformance {
 protected:
  /// One call with random data and options.
  void check(const Dims& shape, const Axes& axes, bool any_layout, const Over& over = {}) {
    if (skips_case()) return;
    const DType dtype = Conformance::dtype();
    const Guarded input(
        dtype, shape,
        any_layout ? any_order(random, dtype, shape, true) : c_order(random, dtype, shape));
    const MutableView& x = input.view();
    if (x.size() > 0) fill_awkwardly(random, x);
    std::optional<Guarded> mask;
    std::vector inputs{&input};
    if (can_mask() && random.one_in(4)) inputs.push_back(&mask.emplace(any_mask(random, shape)));
    const auto form = static_cast<Form>(random.between(0, 4));
    const auto order = static_cast<Order>(form >= Form::minmax ? 0 : random.between(0, 3));
    const ReduceOptions options{.axes = axes,
                                .keepdims = random.one_in(4),
                                .nan = random.among({Nan::propagate, Nan::omit}),
                                .ties = random.among({Ties::first, Ties::last}),
                                .over = over};
    const auto with_mask = [&](const Views& in) {
      ReduceOptions own = options;
      if (mask) own.where = in[1];
      return own;
    };

    const Dims out_shape = reduced_shape(shape, options);
    const std::int64_t out_size = View(x.data(), dtype, out_shape).size();
    if (out_size == 0) return;
    const std::int64_t count = over.index() != 0 ? shape[axes.listed()[0]] : x.size() / out_size;
    std::vector<Output> outputs;
    for (const bool is_index : which_hold_indices(form))
      outputs.push_back(
          output(is_index ? index_dtype_for(count) : value_dtype(dtype, order), out_shape));
    SCOPED_TRACE(testing::Message()
                 << "axes " << describe(axes.listed()) << " form " << static_cast<int>(form)
                 << " order " << static_cast<int>(order) << " nan " << static_cast<int>(options.nan)
                 << " ties " << static_cast<int>(options.ties) << " over " << over.index()
                 << " where " << (mask ? describe(mask->view()) : "none"));
    expect_same(
        inputs, outputs,
        [&](const Views& in, const Views& out) {
          call_reference(form, order, in[0], out, with_mask(in));
        },
        [&](const Views& in, const Views& out) {
          cpu::force_reduce_method(static_cast<cpu::ReduceMethod>(method));
          call(form, order, in[0], out, with_mask(in));
        },
        over.index() > 1 ? 1 : static_cast<int>(cpu::ReduceMethod::matrices) + 1);
  }
};

class ReduceProperty : public Reductions {};

class SetProperty : public Reductions {
 protected:
  /// Each form that the device has. The reference takes quadratic time on windows.
  void check_forms(const Dims& shape, std::int64_t axis) {
    const std::int64_t work = View(&axis, dtype(), shape).size() * shape[axis];
    for (int form = 1; form <= (!queue.is_host() ? 2 : work > 400'000 ? 4 : 6); ++form) {
      AnySets sets(random, form, shape[axis]);
      if (auto* rolling = std::get_if<Rolling>(&sets.over); rolling != nullptr && work > 400'000)
        rolling->n = rolling->n % 70 + 1;
      check(shape, axis, sometimes(), sets.over);
    }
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

TEST_P(SetProperty, OfOneLine) {
  for (std::int64_t length = 0; length <= 70; ++length) check_forms({length}, 0);
  for (int i = 0; i < 10; ++i) check_forms({near_boundary(7, 12)}, 0);
}

TEST_P(SetProperty, AlongAnyAxis) {
  for (int i = 0; i < 30; ++i)
    check_forms({between(1, 9), between(0, 20), between(1, 40)}, between(0, 2));
  for (int i = 0; i < 5; ++i) check_forms({near_boundary(6, 8), between(2, 20)}, 0);
  for (int i = 0; i < 5; ++i) check_forms({between(2, 30), near_boundary(6, 8)}, i % 2);
}

TEST_P(SetProperty, LongerThanATile) {
  check({9000}, 0, sometimes(), Blocks{between(2100, 5000)});
  if (!queue.is_host()) return;
  check({9000}, 0, sometimes(), Rolling{1100});
  check({2100}, 0, sometimes(), Running{});
  check({2500}, 0, sometimes(), Rolling{between(700, 1100), sometimes()});
  check({300, 17}, 0, sometimes(), Running{});
}

ARGPEAK_CONFORMANCE_SUITE(ReduceProperty);
INSTANTIATE_TEST_SUITE_P(, SetProperty,
                         testing::Combine(testing::Values(Backend::cpu, Backend::opencl,
                                                          Backend::cuda),
                                          testing::ValuesIn(kDTypes)),
                         name_of_case);

}  // namespace
}  // namespace argpeak::test
