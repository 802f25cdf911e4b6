// Quantiles, kth, topk_mask, and topk with sets or unsorted, by each method, against a reference
// that sorts.
#include <algorithm>
#include <vector>

#include "support/conformance.h"
#include "support/cut_reference.h"

namespace argpeak::test {
namespace {

constexpr int kMethods = static_cast<int>(cpu::RankMethod::missed) + 1;

class CutProperty : public Conformance {
 protected:
  /// The shape is (outer, length, inner). Form 0 has no sets.
  void check(const Dims& shape, int form) {
    if (skips_case()) return;
    const Guarded input(
        dtype(), shape,
        sometimes() ? any_order(random, dtype(), shape, true) : c_order(random, dtype(), shape));
    const View& x = input.view();
    fill_awkwardly(random, input.view());
    std::optional<Guarded> mask;
    TopKOptions options{.axis = 1,
                        .order = static_cast<Order>(between(0, 3)),
                        .nan = random.among({Nan::propagate, Nan::omit}),
                        .ties = random.among({Ties::first, Ties::last})};
    if (sometimes()) options.where = mask.emplace(any_mask(random, shape)).view();
    std::optional<AnySets> sets;
    if (form != 0) options.over = sets.emplace(random, form, shape[1]).over;
    if (form == 1 && random.one_in(2)) options.over = Blocks{between(1, 9)};
    std::vector<std::int32_t> few_labels(shape[1]);
    for (std::int32_t& label : few_labels) label = static_cast<std::int32_t>(between(-1, 2));
    if (form == 3 && shape[1] > 1000) options.over = Labels{View(few_labels.data(), shape[1])};
    options.sorted = form != 0 && random.one_in(2);
    const std::int64_t k = between(
        1, form != 0 ? 6 : std::min(random.among({shape[1], shape[1], std::int64_t{9}}), shape[1]));
    SCOPED_TRACE(testing::Message()
                 << "k " << k << " form " << form << " mask " << mask.has_value());
    check_list(input, k, options);
    check_mask(input, k, options, {1});
    check_quantiles(input, options, {1});
    if (form != 0) return;
    check_kth(input, k, options, {1});
    const std::int64_t of_all = between(1, x.size());
    check_mask(input, of_all, options, Axes::all());
    check_kth(input, of_all, options, Axes::all());
    check_quantiles(input, options, Axes::all());
  }

 private:
  void check_list(const Guarded& input, std::int64_t k, const TopKOptions& options) {
    const View& x = input.view();
    const Dims result = shape_of_best(x, k, options);
    expect_same(
        {&input},
        {output(value_dtype(dtype(), options.order), result),
         output(index_dtype_for(x.shape()[1]), result)},
        [&](const Views&, const Views& out) { best_by_sorting(x, k, options, out); },
        [&](const Views&, const Views& out) {
          cpu::force_rank_method(static_cast<cpu::RankMethod>(method));
          topk(x, k, out[0], out[1], options);
        },
        kMethods);
  }

  void check_mask(const Guarded& input, std::int64_t k, const TopKOptions& options,
                  const Axes& axes) {
    const View& x = input.view();
    expect_same(
        {&input}, {output(DType::boolean, x.shape())},
        [&](const Views&, const Views& out) { mask_by_sorting(x, k, options, axes, out[0]); },
        [&](const Views&, const Views& out) {
          cpu::force_rank_method(static_cast<cpu::RankMethod>(method));
          topk_mask(
              x, k, out[0],
              {axes, options.order, options.nan, options.ties, {}, options.where, options.over});
        },
        kMethods);
  }

  void check_quantiles(const Guarded& input, const TopKOptions& shared, const Axes& axes) {
    const View& x = input.view();
    const QuantileOptions options{axes,        static_cast<QuantileMethod>(between(0, 4)),
                                  true,        shared.nan,
                                  shared.ties, {},
                                  {},          shared.where,
                                  shared.over};
    std::vector<double> q(random.among({1, 1, 3, 10}));
    for (double& one : q) one = static_cast<double>(between(0, 24)) / 24;
    const Dims sets =
        reduced_shape(x.shape(), {.axes = axes, .keepdims = true, .over = shared.over});
    const Dims result(q.size(), sets[0], sets[1], sets[2]);
    std::vector outputs{output(dtype_of_quantiles(dtype(), options.method), result)};
    const bool mixes =
        options.method == QuantileMethod::linear || options.method == QuantileMethod::midpoint;
    if (!mixes && random.one_in(2)) outputs.push_back(output(index_dtype_for(x.size()), result));
    SCOPED_TRACE(testing::Message() << "quantile method " << static_cast<int>(options.method));
    expect_same(
        {&input}, outputs,
        [&](const Views&, const Views& out) { quantiles_by_sorting(x, q, options, out); },
        [&](const Views&, const Views& out) {
          cpu::force_rank_method(static_cast<cpu::RankMethod>(method + 1));
          out.size() == 1 ? quantile(x, q, out[0], options)
                          : quantile_with_indices(x, q, out[0], out[1], options);
        },
        kMethods - 1);
  }

  void check_kth(const Guarded& input, std::int64_t k, const TopKOptions& options,
                 const Axes& axes) {
    const View& x = input.view();
    const KthOptions own{axes, options.order, true, options.nan, options.ties, {},
                         {},   options.where};
    const Dims result = reduced_shape(x.shape(), {.axes = axes, .keepdims = true});
    std::vector outputs{output(value_dtype(dtype(), options.order), result)};
    if (random.one_in(2)) outputs.push_back(output(index_dtype_for(x.size()), result));
    expect_same(
        {&input}, outputs,
        [&](const Views&, const Views& out) { kth_by_sorting(x, k, options, axes, out); },
        [&](const Views&, const Views& out) {
          cpu::force_rank_method(static_cast<cpu::RankMethod>(method + 1));
          out.size() == 1 ? kth(x, k, out[0], own) : kth_with_indices(x, k, out[0], out[1], own);
        },
        kMethods - 1);
  }
};

TEST_P(CutProperty, EveryForm) {
  for (int i = 0; i < 2; ++i) {
    for (int form = 0; form <= 3; ++form) {
      check({between(1, 3), between(1, 90), between(1, 3)}, form);
      check({1, between(1, 20), between(1, 40)}, form);
    }
    check({between(1, 40), between(1, 33), 1}, 0);
    check({between(70, 140), between(2, 9), 1}, 0);
    check({1, between(1, 4), between(300, 600)}, 0);
  }
  check({1, between(200, 300), between(9, 20)}, 0);
  check({1, between(4100, 7000), 1}, 0);
  check({1, between(1030, 1100), 5}, 0);
  check({1, between(1030, 2500), 1}, 1);
  check({1, between(1030, 2500), 1}, 3);
}

using HugeSet = CpuTest;

/// Only a set of millions has a bracket whose list is long enough for a team to thin it.
TEST_F(HugeSet, ThreadsThinTheListInsideABracket) {
  use_workers(5);
  constexpr std::int32_t kSize = 3'000'017;
  for (const std::int32_t repeats : {1, 4000}) {
    // kSize is prime, so these products visit every remainder once.
    std::vector<std::int32_t> x(kSize);
    for (std::int64_t i = 0; i < kSize; ++i)
      x[i] = static_cast<std::int32_t>(i * 1'234'567 % kSize) / repeats;
    for (const std::int32_t k : {1'000'000, 1'500'000, 1'999'999})
      EXPECT_EQ(*kth(View(x.data(), kSize), k).data<std::int32_t>(), (kSize - k) / repeats);
  }
}

INSTANTIATE_TEST_SUITE_P(, CutProperty,
                         testing::Combine(testing::Values(Backend::cpu),
                                          testing::ValuesIn(kDTypes)),
                         name_of_case);

}  // namespace
}  // namespace argpeak::test
