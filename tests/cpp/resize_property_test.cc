// argmax_resized and threshold_resized against resizing everything first, bit for bit, on each back
// end.
#include <cmath>
#include <cstring>

#include "support/conformance.h"
#include "support/resize_reference.h"
#include "support/select_reference.h"

namespace argpeak::test {
namespace {

class ResizeProperty : public Conformance {
 protected:
  void check(const Dims& lengths, const Dims& size, std::int64_t classes) {
    if (skips_case()) return;
    ResizeOptions options{.layout = random.among({Layout::channels_first, Layout::channels_last}),
                          .align_corners = sometimes(),
                          .nan = random.among({Nan::propagate, Nan::omit}),
                          .ties = random.among({Ties::first, Ties::last})};
    if (!options.align_corners && random.one_in(2)) options.box = any_box(random, lengths);
    const bool is_last = options.layout == Layout::channels_last;
    const std::int64_t batch = between(1, 2);
    const auto with_classes = [&](const Dims& spatial, std::int64_t count) {
      Dims shape(batch);
      if (!is_last && count > 0) shape.push_back(count);
      for (const std::int64_t length : spatial) shape.push_back(length);
      if (is_last && count > 0) shape.push_back(count);
      return shape;
    };
    const Dims shape = with_classes(lengths, classes);
    const Guarded x(
        dtype(), shape,
        sometimes() ? any_order(random, dtype(), shape, true) : c_order(random, dtype(), shape));
    fill(x.view());
    const Dims result = with_classes(size, 0);
    std::vector outputs{output(index_dtype_for(classes), result)};
    const bool has_probabilities =
        queue.is_host() && options.nan == Nan::propagate && random.one_in(2);
    if (has_probabilities) outputs.push_back(output(DType::float32, result));
    SCOPED_TRACE(testing::Message() << "size " << describe(size) << " last " << is_last);
    expect_same(
        {&x}, outputs,
        [&](const Views& in, const Views& out) {
          const Tensor large = resized(in[0], with_classes(size, classes), is_last ? 1 : 2,
                                       size.size(), options.align_corners, options.box);
          const std::int64_t axis = is_last ? -1 : 1;
          if (has_probabilities)
            most_likely(large, out[1], out[0], {.axis = axis, .ties = options.ties});
          reduce(large, Order::max, {.axes = axis, .nan = options.nan, .ties = options.ties},
                 nullptr, out.data());
        },
        [&](const Views& in, const Views& out) {
          has_probabilities
              ? argmax_resized_with_probabilities(in[0], size, out[1], out[0], options)
              : argmax_resized(in[0], size, out[0], options);
        });
  }

  void check_threshold(const Dims& lengths, const Dims& size) {
    if (skips_case()) return;
    const std::int64_t planes = between(1, 3);
    Dims shape(planes);
    Dims result(planes);
    for (const std::int64_t length : lengths) shape.push_back(length);
    for (const std::int64_t length : size) result.push_back(length);
    const Guarded x(
        dtype(), shape,
        sometimes() ? any_order(random, dtype(), shape, true) : c_order(random, dtype(), shape));
    const double threshold = fill_with_regions(x.view());
    ThresholdOptions options{.align_corners = sometimes()};
    if (!options.align_corners && random.one_in(2)) options.box = any_box(random, lengths);
    if (random.one_in(2)) options.within = any_rectangles(random, planes, size);
    SCOPED_TRACE(testing::Message() << "size " << describe(size) << " threshold " << threshold);
    expect_same(
        {&x}, {output(DType::boolean, result)},
        [&](const Views& in, const Views& out) {
          threshold_after_resizing(in[0], threshold, options, out[0]);
        },
        [&](const Views& in, const Views& out) {
          threshold_resized(in[0], size, threshold, out[0], options);
        });
  }

 private:
  /// Fills x with flat regions at the threshold that it returns, one step from it, and far from it.
  /// Rounding decides the first two. A few awkward values may remain.
  double fill_with_regions(const MutableView& x) {
    fill_awkwardly(random, x);
    const Format format(dtype());
    const Bits one = (format.exponent >> 1) & format.exponent;
    const Bits level = random.among<Bits>({one + 5, one + format.quiet + 3, one + format.sign + 9,
                                           1, std::max<Bits>(format.highest, 9) - 1});
    const std::array<Bits, 4> values{level + 1, level, level - 1, (level ^ format.sign)};
    const std::int64_t side = random.among({1, 9, 40});
    const int awkward_one_in = random.among({40, 1'000'000});
    Dims at = origin_of(x.shape());
    do {
      const std::int64_t region = at[0] + at[at.size() - 2] / 3 + at.back() / side;
      if (!random.one_in(awkward_one_in)) write(x, at, values[region % 4]);
    } while (advance(at, x.shape()));
    const auto near = static_cast<double>(number_in(level, dtype()));
    return random.among({near, near, near, near / 2, 0.0, -HUGE_VAL, HUGE_VAL});
  }

  /// Ties and neighbours that rounding settles, among which awkward values may be rare or common.
  void fill(const MutableView& x) {
    fill_awkwardly(random, x);
    const Format format(dtype());
    const Bits one = (format.exponent >> 1) & format.exponent;
    const int awkward_one_in = random.among({1, 50, 1'000'000, 1'000'000});
    const Bits range = random.among<Bits>({3, 3, format.quiet * 4 + 2});
    Dims at = origin_of(x.shape());
    do {
      // A device may flush subnormals, and products of small numbers.
      const bool is_tiny = std::abs(number_in(read(x, at), dtype())) < 1e-30L;
      if (!random.one_in(awkward_one_in) || (is_tiny && !queue.is_host()))
        write(x, at, one + random.bits() % range);
    } while (advance(at, x.shape()));
  }
};

TEST_P(ResizeProperty, AnyRatio) {
  const bool is_float = Format(dtype()).exponent != 0;
  const bool lacks_float64 = can_unpool() && dtype() == DType::float64 && !can_add();
  if ((!is_float && size_of(dtype()) > 2) || !can_unpool() || lacks_float64)
    GTEST_SKIP() << "it is refused";
  for (int i = 0; i < (is_float ? 5 : 2); ++i) {
    check({between(1, 90)}, {between(1, 200)}, between(2, 40));
    check({between(1, 700)}, {between(1, 50)}, between(2, 9));
    check({between(1, 12), between(1, 20)}, {between(1, 20), between(1, 70)}, between(2, 7));
    check({between(1, 150), 2}, {between(120, 270), 3}, 3);
    check({between(1, 4), between(1, 9), 5}, {between(1, 7), between(1, 30), between(1, 9)}, 3);
    check({2, 2, 3}, {3, between(1, 5), 4}, between(250, 530));
  }
  check({7}, {17000}, 2);
}

TEST_P(ResizeProperty, Thresholds) {
  if (!queue.is_host() || (Format(dtype()).exponent == 0 && size_of(dtype()) > 2))
    GTEST_SKIP() << "it is refused";
  for (int i = 0; i < (size_of(dtype()) > 2 ? 8 : 2); ++i) {
    check_threshold({between(1, 90)}, {between(1, 700)});
    check_threshold({between(1, 9000)}, {between(1, 70)});
    check_threshold({between(1, 9), between(1, 50)}, {between(1, 40), between(1, 200)});
    check_threshold({between(1, 150), 2}, {between(250, 300), between(1, 3)});
    check_threshold({between(1, 3), between(1, 5), 20}, {between(1, 5), between(1, 9), 70});
  }
  check_threshold({2, 300}, {2, 4200});
}

ARGPEAK_CONFORMANCE_SUITE(ResizeProperty);

}  // namespace
}  // namespace argpeak::test
