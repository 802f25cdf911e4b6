// Quantiles, kth, topk_mask and the top-k of groups, by each method.
#include <algorithm>

#include "cpu/rank/rank.h"
#include "fuzz/choices.h"
#include "support/cut_reference.h"

namespace argpeak::test {

void fuzz_cuts(Choices& choose) {
  const Guarded input = choose.input(choose.shape(3));
  const View& x = input.view();
  cpu::force_rank_method(choose.up_to(cpu::RankMethod::missed));
  TopKOptions options{1, choose.up_to(Order::absmin), choose.up_to(Nan::omit),
                      choose.up_to(Ties::last)};
  std::optional<Guarded> mask;
  if (choose.one_in(3)) options.where = mask.emplace(any_mask(choose.random(), x.shape())).view();
  std::optional<AnySets> sets;
  if (const auto form = static_cast<int>(choose.between(0, 3)); form != 0)
    options.over = sets.emplace(choose.random(), form, x.shape()[1]).over;
  // A mask is no larger than the input, but its reference visits every set of every row.
  if (sets && x.shape()[0] * x.shape()[2] * std::ssize(members_of(options.over, x.shape()[1])) >
                  kMostResults)
    return;
  const Axes axes = !sets && choose.one_in(3) ? Axes::all() : Axes(1);
  const std::int64_t length = axes.is_all() ? x.size() : x.shape()[1];
  const std::int64_t k = choose.one_in(8) ? choose.huge(64) : choose.between(0, length);
  const DType values = value_dtype(x.dtype(), options.order);

  const TopKMaskOptions for_mask{axes, options.order, options.nan, options.ties,
                                 {},   options.where, options.over};
  if (k < 0 || (k > length && !sets))
    return require(is_refused([&] { topk_mask(x, k, for_mask); }), "a bad k was accepted");
  choose.expect_same(
      {{DType::boolean, x.shape()}},
      [&](const auto& out) { mask_by_sorting(x, k, options, axes, out[0]); },
      [&](const auto& out) { topk_mask(x, k, out[0], for_mask); });

  if (!axes.is_all()) {
    options.sorted = choose.one_in(2);
    const std::int64_t few = sets ? k % 5 : k;
    const Dims shape = shape_of_best(x, few, options);
    choose.expect_same(
        {{values, shape}, choose.indices(shape, length)},
        [&](const auto& out) { best_by_sorting(x, few, options, out); },
        [&](const auto& out) { topk(x, few, out[0], out[1], options); });
  }

  if (sets || k == 0) return;
  const KthOptions for_kth{axes, options.order, true, options.nan, options.ties, {},
                           {},   options.where};
  const Dims shape = reduced_shape(x.shape(), {.axes = axes, .keepdims = true});
  choose.expect_same(
      {{values, shape}, choose.indices(shape, length)},
      [&](const auto& out) { kth_by_sorting(x, k, options, axes, out); },
      [&](const auto& out) { kth_with_indices(x, k, out[0], out[1], for_kth); });
}

void fuzz_quantiles(Choices& choose) {
  const Guarded input = choose.input(choose.shape(3));
  const View& x = input.view();
  cpu::force_rank_method(choose.up_to(cpu::RankMethod::missed));
  QuantileOptions options{1, choose.up_to(QuantileMethod::midpoint), true, choose.up_to(Nan::omit),
                          choose.up_to(Ties::last)};
  std::optional<Guarded> mask;
  if (choose.one_in(3)) options.where = mask.emplace(any_mask(choose.random(), x.shape())).view();
  std::optional<AnySets> sets;
  if (const auto form = static_cast<int>(choose.between(0, 3)); form != 0)
    options.over = sets.emplace(choose.random(), form, x.shape()[1]).over;
  std::vector<double> q(choose.between(0, 10));
  for (double& one : q) one = static_cast<double>(choose.between(0, 255)) / 255;
  if (x.shape()[1] == 0 && !sets)
    return require(is_refused([&] { quantile(x, q, options); }), "an empty axis was accepted");

  const std::int64_t set_count = sets ? std::ssize(members_of(options.over, x.shape()[1])) : 1;
  const Dims shape(q.size(), x.shape()[0], set_count, x.shape()[2]);
  std::vector<Choices::Output> outputs{{dtype_of_quantiles(x.dtype(), options.method), shape}};
  if (options.method != QuantileMethod::linear && options.method != QuantileMethod::midpoint)
    outputs.push_back(choose.indices(shape, x.shape()[1]));
  choose.expect_same(
      outputs, [&](const auto& out) { quantiles_by_sorting(x, q, options, out); },
      [&](const auto& out) {
        out.size() == 1 ? quantile(x, q, out[0], options)
                        : quantile_with_indices(x, q, out[0], out[1], options);
      });
}

}  // namespace argpeak::test
