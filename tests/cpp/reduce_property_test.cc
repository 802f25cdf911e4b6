// Every reduction against the reference, bit for bit, on each instruction set and worker count.
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "support/fixtures.h"
#include "support/samples.h"

namespace argpeak::test {
namespace {

enum class Form : std::uint8_t { values, indices, with_indices, minmax, argminmax };

using One = void (*)(const View&, const MutableView&, const ReduceOptions&);
using Two = void (*)(const View&, const MutableView&, const MutableView&, const ReduceOptions&);

void call(Form form, Order order, const View& x, const std::vector<Guarded>& out,
          const ReduceOptions& options) {
  constexpr std::array<One, 4> kValues = {max, min, absmax, absmin};
  constexpr std::array<One, 4> kIndices = {argmax, argmin, argabsmax, argabsmin};
  constexpr std::array<Two, 4> kBoth = {max_with_indices, min_with_indices, absmax_with_indices,
                                        absmin_with_indices};
  const auto i = static_cast<std::size_t>(order);
  if (form == Form::values) kValues[i](x, out[0].view(), options);
  if (form == Form::indices) kIndices[i](x, out[0].view(), options);
  if (form == Form::with_indices) kBoth[i](x, out[0].view(), out[1].view(), options);
  if (form == Form::minmax) minmax(x, out[0].view(), out[1].view(), options);
  if (form == Form::argminmax) argminmax(x, out[0].view(), out[1].view(), options);
}

void call_reference(Form form, Order order, const View& x, const std::vector<Guarded>& out,
                    const ReduceOptions& options) {
  const MutableView* first = &out.front().view();
  const MutableView* second = &out.back().view();
  if (form == Form::values) reduce(x, order, options, first, nullptr);
  if (form == Form::indices) reduce(x, order, options, nullptr, first);
  if (form == Form::with_indices) reduce(x, order, options, first, second);
  if (form == Form::minmax) reduce(x, Order::min, options, first, nullptr);
  if (form == Form::minmax) reduce(x, Order::max, options, second, nullptr);
  if (form == Form::argminmax) reduce(x, Order::min, options, nullptr, first);
  if (form == Form::argminmax) reduce(x, Order::max, options, nullptr, second);
}

class ReduceProperty : public CpuTest, public testing::WithParamInterface<DType> {
 protected:
  /// One call with random data and options.
  void check(const Dims& shape, const Axes& axes, bool any_layout) {
    if (HasFailure()) return;
    const DType dtype = GetParam();
    const Guarded input(
        dtype, shape,
        any_layout ? any_order(random_, dtype, shape, true) : c_order(random_, dtype, shape));
    const MutableView& x = input.view();
    fill_awkwardly(random_, x);
    const auto form = static_cast<Form>(random_.between(0, 4));
    const auto order = static_cast<Order>(form >= Form::minmax ? 0 : random_.between(0, 3));
    const ReduceOptions options{.axes = axes,
                                .keepdims = random_.one_in(4),
                                .nan = random_.among({Nan::propagate, Nan::omit}),
                                .ties = random_.among({Ties::first, Ties::last})};

    const Dims out_shape = reduced_shape(shape, options);
    std::vector<DType> dtypes;
    std::vector<Placement> placements;
    for (int i = 0; i < (form <= Form::indices ? 1 : 2); ++i) {
      const bool is_index = form == Form::indices || form == Form::argminmax ||
                            (form == Form::with_indices && i == 1);
      const DType value_dtype = order >= Order::absmax ? magnitude_of(dtype) : dtype;
      dtypes.push_back(is_index
                           ? index_dtype_for(x.size() / View(x.data(), dtype, out_shape).size())
                           : value_dtype);
      placements.push_back(random_.one_in(3) ? any_order(random_, dtypes[i], out_shape, false)
                                             : c_order(random_, dtypes[i], out_shape));
    }
    const auto new_outputs = [&] {
      std::vector<Guarded> outputs;
      outputs.reserve(dtypes.size());
      for (std::size_t i = 0; i < dtypes.size(); ++i) {
        outputs.emplace_back(dtypes[i], out_shape, placements[i]);
      }
      return outputs;
    };

    const std::vector<Guarded> expected = new_outputs();
    call_reference(form, order, x, expected, options);
    for (const std::string_view instruction_set : instruction_sets()) {
      const int workers = random_.among({1, 1, 1, 2, 3, 4, 7, 16});
      set_instruction_set(instruction_set);
      use_workers(workers);
      const std::vector<Guarded> actual = new_outputs();
      call(form, order, x, actual, options);
      for (std::size_t i = 0; i < actual.size(); ++i) {
        ASSERT_EQ(difference(actual[i], expected[i]), "")
            << describe(x) << " axes " << describe(axes.listed()) << " form "
            << static_cast<int>(form) << " order " << static_cast<int>(order) << " nan "
            << static_cast<int>(options.nan) << " ties " << static_cast<int>(options.ties)
            << " output " << i << " on " << instruction_set << " x " << workers;
      }
    }
  }

  /// A length within 1 of a power of two, or of three times one.
  std::int64_t near_boundary(int low_power, int high_power) {
    return (random_.among<std::int64_t>({1, 1, 3}) << random_.between(low_power, high_power)) +
           random_.between(-1, 1);
  }

  std::int64_t between(std::int64_t low, std::int64_t high) { return random_.between(low, high); }
  bool sometimes() { return random_.one_in(3); }

 private:
  DType index_dtype_for(std::int64_t set_size) {
    for (;;) {
      const DType dtype = kDTypes[random_.between(1, 8)];
      const Format format(dtype);
      if (static_cast<Bits>(set_size) <= (format.is_signed ? format.sign : format.all))
        return dtype;
    }
  }

  // --gtest_random_seed explores other cases.
  Random random_{static_cast<std::uint64_t>(GetParam()) + 100ULL * GTEST_FLAG_GET(random_seed)};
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

INSTANTIATE_TEST_SUITE_P(, ReduceProperty, testing::ValuesIn(kDTypes),
                         [](const auto& test) { return std::string(name_of(test.param)); });

}  // namespace
}  // namespace argpeak::test
