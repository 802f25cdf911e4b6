// sample, most_likely and resizing: any type, strides and settings, valid or not.
#include <algorithm>
#include <array>
#include <cmath>

#include "fuzz/choices.h"
#include "support/resize_reference.h"
#include "support/select_reference.h"
#include "support/softmax_reference.h"

namespace argpeak::test {
namespace {

bool holds_logits(const View& x) {
  return (Format(x.dtype()).exponent != 0 || size_of(x.dtype()) <= 2) && x.shape()[1] > 0;
}

double any_temperature(Choices& choose) {
  constexpr std::array kTemperatures{1.0, 0.7, 30.0, 1e-35, 1e35};
  return kTemperatures[choose.between(0, kTemperatures.size() - 1)];
}

double any_share(Choices& choose) { return static_cast<double>(choose.between(1, 255)) / 255; }

}  // namespace

void fuzz_sampling(Choices& choose) {
  const Guarded input = choose.input(choose.shape(3));
  const View& x = input.view();
  SampleOptions options{.axis = 1, .temperature = choose.one_in(8) ? 0 : any_temperature(choose)};
  if (choose.one_in(2)) options.top_k = choose.between(1, std::int64_t{2} << choose.between(0, 12));
  if (choose.one_in(2)) options.top_p = any_share(choose);
  if (choose.one_in(3)) options.min_p = any_share(choose);
  std::optional<Guarded> mask;
  if (choose.one_in(3)) options.where = mask.emplace(any_mask(choose.random(), x.shape())).view();
  const Dims shape(x.shape()[0], x.shape()[2]);
  const Tensor uniform(DType::float64, shape);
  std::generate_n(uniform.data<double>(), uniform.size(),
                  [&] { return static_cast<double>(choose.random().bits() >> 11) * 0x1p-53; });

  const bool can_draw =
      holds_logits(x) &&
      (x.size() == 0 || sample_by_sorting(x, uniform, options, Tensor(DType::int64, shape)));
  if (!can_draw)
    return require(is_refused([&] { sample(x, uniform, options); }), "bad logits were accepted");
  choose.expect_same(
      {choose.indices(shape, x.shape()[1])},
      [&](const auto& out) { sample_by_sorting(x, uniform, options, out[0]); },
      [&](const auto& out) { sample(x, uniform, out[0], options); });
}

void fuzz_most_likely(Choices& choose) {
  const Guarded input = choose.input(choose.shape(3));
  const View& x = input.view();
  Dims shape = x.shape();
  shape[1] = std::min(choose.between(1, 9), shape[1]);
  LikelyOptions options{.axis = 1,
                        .k = shape[1],
                        .temperature = any_temperature(choose),
                        .log = choose.one_in(2),
                        .ties = choose.up_to(Ties::last)};
  if (x.shape()[1] == 0) return;
  if (!holds_logits(x))
    return require(is_refused([&] { most_likely(x, options); }), "a bad type was accepted");
  std::optional<Guarded> mask;
  if (choose.one_in(3)) options.where = mask.emplace(any_mask(choose.random(), x.shape())).view();
  const Tensor probabilities(DType::float32, shape);
  choose.expect_same(
      {choose.indices(shape, x.shape()[1])},
      [&](const auto& out) {
        sort_and_cut(x, {.axis = 1, .ties = options.ties, .where = options.where},
                     Tensor(x.dtype(), shape), out[0]);
      },
      [&](const auto& out) {
        most_likely(x, probabilities, out[0], options);
        if (x.size() == 0) return;
        const std::string wrong = wrong_probability(x, options, probabilities, out[0]);
        require(wrong.empty(), wrong);
      });

  if (x.size() == 0) return;
  const Tensor indices(DType::int64, shape);
  std::generate_n(indices.data<std::int64_t>(), indices.size(),
                  [&] { return choose.random().between(-1, x.shape()[1] - 1); });
  options.log = true;
  choose.expect_same(
      {choose.indices(shape, x.shape()[1])},
      [&](const auto& out) { ranks_by_sorting(x, indices, options.where, out[0]); },
      [&](const auto& out) {
        log_probabilities_with_ranks(x, indices, probabilities, out[0],
                                     {1, options.temperature, options.where});
        const std::string wrong = wrong_probability(x, options, probabilities, indices);
        require(wrong.empty(), wrong);
      });
}

void fuzz_resizing(Choices& choose) {
  const std::int64_t axes = choose.between(1, 3);
  const Guarded input = choose.input(choose.shape(axes + 1));
  const View& x = input.view();
  ResizeOptions options{.layout = choose.up_to(Layout::channels_last),
                        .align_corners = choose.one_in(2),
                        .nan = choose.up_to(Nan::omit),
                        .ties = choose.up_to(Ties::last)};
  const std::int64_t channel_axis = options.layout == Layout::channels_last ? axes : 0;
  const std::int64_t first_axis = channel_axis == 0 ? 1 : 0;
  const std::int64_t channels = x.shape()[channel_axis];
  Dims large = x.shape();
  Dims size;
  for (std::int64_t i = 0, room = 6000 / (channels + 1) + 1; i < axes; ++i) {
    size.push_back(choose.between(1, std::min<std::int64_t>(room, 200)));
    room /= size.back();
    large[first_axis + i] = size.back();
  }
  const bool is_too_wide = Format(x.dtype()).exponent == 0 && size_of(x.dtype()) > 2;
  if (x.size() == 0 || channels == 1 || is_too_wide)
    return require(is_refused([&] { argmax_resized(x, size, options); }), "a bad x was accepted");
  if (!options.align_corners && choose.one_in(2))
    options.box = any_box(choose.random(), std::span(x.shape().begin() + first_axis, axes));
  choose.expect_same(
      {choose.indices(size, channels)},
      [&](const auto& out) {
        reduce(resized(x, large, first_axis, axes, options.align_corners, options.box), Order::max,
               {.axes = channel_axis, .nan = options.nan, .ties = options.ties}, nullptr,
               out.data());
      },
      [&](const auto& out) { argmax_resized(x, size, out[0], options); });

  if (channel_axis != 0) return;
  ThresholdOptions planes{.box = options.box, .align_corners = options.align_corners};
  if (choose.one_in(2)) planes.within = any_rectangles(choose.random(), channels, size);
  const auto some = static_cast<double>(number_in(read(x, origin_of(x.shape())), x.dtype()));
  const double threshold = std::isnan(some) ? 0 : some;
  choose.expect_same(
      {{DType::boolean, large}},
      [&](const auto& out) { threshold_after_resizing(x, threshold, planes, out[0]); },
      [&](const auto& out) { threshold_resized(x, size, threshold, out[0], planes); });
}

}  // namespace argpeak::test
