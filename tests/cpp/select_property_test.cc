// Top-k and peaks against the references, bit for bit, on each instruction set and worker count.
#include <cfloat>
#include <cmath>

#include "cpu/peaks/peaks.h"
#include "support/conformance.h"
#include "support/select_reference.h"

namespace argpeak::test {
namespace {

class SelectProperty : public Conformance {
 protected:
  Guarded sample(const Dims& shape) {
    const bool is_odd = sometimes();
    Guarded input(
        dtype(), shape,
        is_odd ? any_order(random, dtype(), shape, true) : c_order(random, dtype(), shape));
    fill_awkwardly(random, input.view());
    return input;
  }

  void check_topk(const Dims& shape, std::int64_t axis, std::int64_t most) {
    if (skips_case()) return;
    const Guarded input = sample(shape);
    std::optional<Guarded> mask;
    std::vector inputs{&input};
    if (sometimes()) inputs.push_back(&mask.emplace(any_mask(random, shape)));
    const TopKOptions options{.axis = axis,
                              .order = static_cast<Order>(between(0, 3)),
                              .nan = random.among({Nan::propagate, Nan::omit}),
                              .ties = random.among({Ties::first, Ties::last})};
    const auto with_mask = [&](const Views& in) {
      TopKOptions own = options;
      if (mask) own.where = in[1];
      return own;
    };
    Dims result = shape;
    const std::int64_t k = result[axis] = std::min(between(1, most), shape[axis]);
    SCOPED_TRACE(testing::Message()
                 << "k " << k << " axis " << axis << " order " << static_cast<int>(options.order)
                 << " nan " << static_cast<int>(options.nan) << " ties "
                 << static_cast<int>(options.ties) << " where "
                 << (mask ? describe(mask->view()) : "none"));
    expect_same(
        inputs,
        {output(value_dtype(dtype(), options.order), result),
         output(index_dtype_for(shape[axis]), result)},
        [&](const Views& in, const Views& out) {
          sort_and_cut(in[0], with_mask(in), out[0], out[1]);
        },
        [&](const Views& in, const Views& out) {
          cpu::force_topk_method(static_cast<cpu::TopKMethod>(method));
          topk(in[0], k, out[0], out[1], with_mask(in));
        },
        static_cast<int>(cpu::TopKMethod::reduction) + 1);
  }

  /// An element's value, or one just beside it.
  std::optional<long double> threshold_in(const View& x) {
    Dims at = x.shape();
    for (std::int64_t& coordinate : at) coordinate = between(0, coordinate - 1);
    const long double value = number_in(read(x, at), dtype());
    if (std::isnan(value) || random.one_in(2)) return std::nullopt;
    return std::nextafter(value, random.among({value, value, HUGE_VALL, -HUGE_VALL}));
  }

  /// All becomes zero but for rare short stretches of one channel, and one of all channels.
  void thin_out(const MutableView& x) {
    const std::int64_t channels = x.shape().back();
    const std::int64_t rarity = random.among({300, 1500});
    const std::int64_t crowd = between(0, 40000);
    std::vector<std::int64_t> left(channels);
    Dims at = origin_of(x.shape());
    std::int64_t place = 0;
    do {
      std::int64_t& own = left[at.back()];
      if (between(0, rarity) == 0) own = between(1, 3);
      const bool is_crowded = place >= crowd && place < crowd + 500;
      if (own-- <= 0 && !is_crowded) write(x, at, 0);
      ++place;
    } while (advance(at, x.shape()));
  }

  void check_peaks(const Dims& plane, std::int64_t most_radius, std::int64_t most_planes,
                   std::int64_t channels = 0, std::int64_t least_radius = 0) {
    if (skips_case()) return;
    PeakOptions options{.per = random.among({Per::plane, Per::sample}),
                        .layout = random.among({Layout::channels_first, Layout::channels_last}),
                        .ties = random.among({Ties::first, Ties::last})};
    if (channels > 0) options.layout = Layout::channels_last;
    Dims shape;
    Dims window;
    for (std::int64_t i = between(0, 2); i > 0; --i) shape.push_back(between(1, most_planes));
    for (const std::int64_t length : plane) {
      shape.push_back(length);
      window.push_back(
          sometimes() && least_radius == 0 ? 3 : 2 * between(least_radius, most_radius) + 1);
    }
    if (options.layout == Layout::channels_last)
      shape.push_back(channels > 0 ? channels : between(1, most_planes));
    const Guarded input = sample(shape);
    const View& x = input.view();
    if (are_peaks_rare) thin_out(input.view());
    options.threshold = are_peaks_rare ? LDBL_MIN : threshold_in(x);
    if (random.one_in(2)) options.k = between(0, random.among({3, 40, 300}));

    const PeakList expected = peaks_of(x, window, options);
    on_each_instruction_set([&] {
      for (const std::optional<cpu::PeakMethod> forced :
           {std::optional(cpu::PeakMethod::sparse), {cpu::PeakMethod::dense}, {}}) {
        cpu::force_peak_method(forced);
        EXPECT_EQ(listed(find_peaks(x, window, options)), expected)
            << describe(x) << " window " << describe(window) << " k " << options.k.value_or(-1)
            << " threshold " << options.threshold.value_or(NAN) << " ties "
            << static_cast<int>(options.ties);
      }
    });
  }

  bool are_peaks_rare = false;
};

class LocalProperty : public SelectProperty {
 protected:
  /// Other axes come before, between and after the field's.
  void check(const Dims& field, std::int64_t most_fields) {
    if (skips_case()) return;
    Dims shape;
    Dims axes;
    for (std::size_t i = 0; i <= field.size(); ++i) {
      if (random.one_in(4)) shape.push_back(between(1, most_fields));
      if (i == field.size()) break;
      axes.push_back(std::ssize(shape));
      shape.push_back(field[i]);
    }
    const Guarded input = sample(shape);
    const View& x = input.view();
    LocalOptions options{.axes = axes};
    if (sometimes()) options.threshold = threshold_in(x);
    if (sometimes())
      options.distance = static_cast<double>(between(2, random.among({12, 200}))) / 2;
    if (field.size() == 1 && random.one_in(2)) {
      const long double gap = std::abs(threshold_in(x).value_or(1) - threshold_in(x).value_or(0));
      options.prominence = std::isnan(gap) ? 0 : static_cast<double>(gap);
    }
    if (sometimes()) options.border = between(1, 3);
    if (sometimes()) options.k = between(0, random.among({3, 300}));
    const Order order = random.among({Order::max, Order::min});

    const PeakList expected = local_extrema_of(x, order, options);
    on_each_instruction_set([&] {
      EXPECT_EQ(listed((order == Order::max ? local_maxima : local_minima)(x, options)), expected)
          << describe(x) << " axes " << describe(axes) << " order " << static_cast<int>(order)
          << " threshold " << options.threshold.value_or(NAN) << " distance "
          << options.distance.value_or(NAN) << " prominence " << options.prominence.value_or(NAN)
          << " border " << options.border << " k " << options.k.value_or(-1);
    });
  }
};

class TopKProperty : public SelectProperty {};
class PeakProperty : public SelectProperty {};

TEST_P(TopKProperty, OfEveryLength) {
  for (std::int64_t length = 1; length <= 300; ++length)
    check_topk({length}, 0, sometimes() ? 2 * length : 5);
}

TEST_P(TopKProperty, OfLongRows) {
  for (int i = 0; i < 40; ++i) check_topk({between(1, 3), near_boundary(8, 11)}, 1, 1 << i % 13);
  for (int i = 0; i < 4; ++i) check_topk({near_boundary(14, 15)}, 0, 4 << 3 * i);
}

TEST_P(TopKProperty, OfManyShortRows) {
  for (int i = 0; i < 60; ++i) check_topk({between(7, 140), between(2, 70)}, 1, 20);
  for (int i = 0; i < 8; ++i) check_topk({between(8, 40), between(100, 600)}, 1, 32);
}

TEST_P(TopKProperty, AlongAnyAxis) {
  for (int i = 0; i < 40; ++i)
    check_topk({between(1, 9), between(1, 20), between(1, 40)}, between(0, 2), 12);
  for (int i = 0; i < 6; ++i) check_topk({between(10, 90), near_boundary(6, 8)}, 0, 80);
  for (int i = 0; i < 4; ++i) check_topk({between(300, 1200), between(2, 20)}, 0, 10);
}

TEST_P(PeakProperty, OfSmallPlanes) {
  for (int i = 0; i < 40; ++i) check_peaks(between(1, 150), i * 3, 3);
  for (int i = 0; i < 60; ++i) check_peaks({between(1, 12), between(1, 40)}, i % 7, 3);
  for (int i = 0; i < 40; ++i) check_peaks({between(1, 6), between(1, 6), between(1, 12)}, 3, 2);
}

TEST_P(PeakProperty, AcrossTiles) {
  for (int i = 0; i < 3; ++i) {
    check_peaks(between(1000, 4000), 40, 2);
    check_peaks({between(24, 30), between(513, 600)}, 5, 1);
    check_peaks({between(8, 12), between(17, 20), between(60, 70)}, 2, 1);
  }
}

TEST_P(PeakProperty, OfManyChannels) {
  for (int i = 0; i < 12; ++i)
    check_peaks({between(1, 7), between(1, 9)}, i % 4, 3, between(100, 140));
  for (int i = 0; i < 2; ++i) check_peaks({between(33, 40), between(33, 70)}, 3, 1, between(3, 9));
  for (int i = 0; i < 2; ++i) {
    check_peaks({between(2, 4), between(3, 9)}, 2, 1, between(250, 300));
    check_peaks({between(17, 20), between(20, 34)}, 2, 1, between(32, 70));
    check_peaks({between(5, 9), between(3, 5), between(3, 5)}, 1 + i, 1, between(90, 110));
  }
}

TEST_P(PeakProperty, OfWideWindowsOverChannels) {
  for (int i = 0; i < 3; ++i) {
    check_peaks({between(5, 20), between(60, 70)}, 14, 1, between(2, 9), 6);
    check_peaks({between(9, 14), between(9, 14)}, 12, 1, near_boundary(4, 5), 5);
    check_peaks({between(3, 7), between(5, 9), between(5, 9)}, 9, 1, between(5, 17), 2);
  }
  check_peaks({between(34, 36), between(34, 36)}, 9, 1, between(33, 40), 7);
  check_peaks({between(8, 9), between(260, 270)}, 16, 1, between(2, 4), 7);
  for (int i = 0; i < 2; ++i) {
    check_peaks({between(12, 20), between(33, 40)}, 6, 1, between(2, 20), 5);
    check_peaks({between(9, 12), between(17, 19), between(5, 7)}, 5, 1, between(2, 5), 3);
    check_peaks(between(130, 300), 20, 1, near_boundary(4, 5), 4);
    check_peaks(between(800, 1200), 140, 1, between(1, 3), 110);
    check_peaks(between(300, 700), 400, 1, between(2, 6), 129);
  }
}

TEST_P(PeakProperty, RareAmongChannels) {
  are_peaks_rare = true;
  for (std::int64_t length = 1; length <= 20; ++length) check_peaks(length, 20, 1, 30 + length);
  for (std::int64_t length = 1; length <= 12; ++length)
    check_peaks(length, 5, 1, near_boundary(5, 7));
  for (int i = 0; i < 4; ++i) {
    check_peaks({between(17, 40), between(17, 40)}, 1 + 2 * i, 1, between(4, 20));
    check_peaks(between(200, 500), 1 << 2 * i, 1, between(30, 40));
  }
  for (int i = 0; i < 2; ++i) {
    check_peaks({between(5, 12), between(5, 12)}, 2, 1, between(130, 270));
    check_peaks({between(5, 9), between(5, 12), between(5, 12)}, 2, 1, between(4, 70));
  }
}

TEST_P(LocalProperty, OfSmallFields) {
  for (int i = 0; i < 120; ++i) check(between(1, 140), 3);
  for (int i = 0; i < 40; ++i) check({between(1, 9), between(1, 70)}, 2);
  for (int i = 0; i < 20; ++i) check({between(1, 5), between(1, 5), between(1, 9)}, 2);
}

TEST_P(LocalProperty, AcrossTiles) {
  for (int i = 0; i < 4; ++i) check(between(900, 3000), 2);
  check({between(25, 30), between(257, 280)}, 1);
  check({between(9, 10), between(13, 14), between(64, 66)}, 1);
}

INSTANTIATE_TEST_SUITE_P(, LocalProperty,
                         testing::Combine(testing::Values(Backend::cpu),
                                          testing::ValuesIn(kDTypes)),
                         name_of_case);
INSTANTIATE_TEST_SUITE_P(, TopKProperty,
                         testing::Combine(testing::Values(Backend::cpu, Backend::opencl,
                                                          Backend::cuda),
                                          testing::ValuesIn(kDTypes)),
                         name_of_case);
INSTANTIATE_TEST_SUITE_P(, PeakProperty,
                         testing::Combine(testing::Values(Backend::cpu),
                                          testing::ValuesIn(kDTypes)),
                         name_of_case);

}  // namespace
}  // namespace argpeak::test
