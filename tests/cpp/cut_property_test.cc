// kth, topk_mask, and topk with sets or unsorted, by each method, against a reference that sorts.
#include <algorithm>

#include "support/conformance.h"

namespace argpeak::test {
namespace {

constexpr int kMethods = static_cast<int>(cpu::CutMethod::bracketed) + 1;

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
    options.sorted = form != 0 && random.one_in(2);
    const std::int64_t k = between(
        1, form != 0 ? 6 : std::min(random.among({shape[1], shape[1], std::int64_t{9}}), shape[1]));
    SCOPED_TRACE(testing::Message()
                 << "k " << k << " form " << form << " mask " << mask.has_value());
    check_list(input, k, options);
    check_mask(input, k, options, {1});
    if (form != 0) return;
    check_kth(input, k, options, {1});
    const std::int64_t of_all = between(1, x.size());
    check_mask(input, of_all, options, Axes::all());
    check_kth(input, of_all, options, Axes::all());
  }

 private:
  using Members = std::vector<Dims>;

  /// Calls visit(place, ranked) for each set, with those that compete, best first. Its place has
  /// the set's number on the middle axis.
  template <typename Visit>
  static void for_each_set(const View& x, const TopKOptions& options, const Axes& axes,
                           const Visit& visit) {
    const auto rank = [&](const Dims& place, Members members) {
      std::erase_if(members, [&](const Dims& at) {
        return !is_allowed(options.where, at) ||
               (options.nan == Nan::omit && Format(x.dtype()).is_nan(read(x, at)));
      });
      std::vector<std::pair<Bits, std::size_t>> order;
      order.reserve(members.size());
      for (std::size_t i = 0; i < members.size(); ++i) order.emplace_back(read(x, members[i]), i);
      if (options.ties == Ties::last) std::reverse(order.begin(), order.end());
      std::stable_sort(order.begin(), order.end(), [&](const auto& a, const auto& b) {
        return is_better(a.first, b.first, x.dtype(), options.order);
      });
      Members ranked;
      for (const auto& [bits, i] : order) ranked.push_back(members[i]);
      visit(place, ranked);
    };
    Dims at = origin_of(x.shape());
    if (axes.is_all()) {
      Members all;
      do all.push_back(at);
      while (advance(at, x.shape()));
      return rank(origin_of(x.shape()), all);
    }
    const std::int64_t length = x.shape()[1];
    const auto sets = members_of(options.over.index() != 0 ? options.over : Blocks{length}, length);
    do {
      for (std::size_t set = 0; set < sets.size(); ++set) {
        Members members;
        for (const std::int64_t position : sets[set]) members.emplace_back(at[0], position, at[2]);
        rank(Dims(at[0], set, at[2]), members);
      }
    } while (advance(at, Dims(x.shape()[0], 1, x.shape()[2])));
  }

  Bits value_of(const View& x, const Members& ranked, std::int64_t place, Order order) const {
    if (place >= std::ssize(ranked)) return worst_result(dtype(), order);
    return pick({read(x, ranked[place])}, dtype(), order, Nan::propagate, Ties::first)
        .value_with_index;
  }

  void check_list(const Guarded& input, std::int64_t k, const TopKOptions& options) {
    const View& x = input.view();
    const bool has_sets = options.over.index() != 0;
    const auto at = [&](const Dims& set, std::int64_t place) {
      return has_sets ? Dims(set[0], set[1], place, set[2]) : Dims(set[0], place, set[2]);
    };
    const Dims result =
        at(reduced_shape(x.shape(), {.axes = 1, .keepdims = true, .over = options.over}), k);
    expect_same(
        {&input},
        {output(value_dtype(dtype(), options.order), result),
         output(index_dtype_for(x.shape()[1]), result)},
        [&](const Views&, const Views& out) {
          for_each_set(x, options, {1}, [&](const Dims& set, Members ranked) {
            ranked.resize(std::min<std::size_t>(ranked.size(), k));
            if (!options.sorted)
              std::sort(ranked.begin(), ranked.end(),
                        [](const Dims& a, const Dims& b) { return a[1] < b[1]; });
            for (std::int64_t i = 0; i < k; ++i) {
              write(out[0], at(set, i), value_of(x, ranked, i, options.order));
              write(out[1], at(set, i), i < std::ssize(ranked) ? ranked[i][1] : -1);
            }
          });
        },
        [&](const Views&, const Views& out) {
          cpu::force_cut_method(static_cast<cpu::CutMethod>(method + 1));
          topk(x, k, out[0], out[1], options);
        },
        kMethods - 1);
  }

  void check_mask(const Guarded& input, std::int64_t k, const TopKOptions& options,
                  const Axes& axes) {
    const View& x = input.view();
    expect_same(
        {&input}, {output(DType::boolean, x.shape())},
        [&](const Views&, const Views& out) {
          Dims at = origin_of(x.shape());
          do write(out[0], at, 0);
          while (advance(at, x.shape()));
          for_each_set(x, options, axes, [&](const Dims&, const Members& ranked) {
            for (std::int64_t i = 0; i < std::min<std::int64_t>(k, std::ssize(ranked)); ++i)
              write(out[0], ranked[i], 1);
          });
        },
        [&](const Views&, const Views& out) {
          cpu::force_cut_method(static_cast<cpu::CutMethod>(method));
          topk_mask(
              x, k, out[0],
              {axes, options.order, options.nan, options.ties, {}, options.where, options.over});
        },
        kMethods);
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
        [&](const Views&, const Views& out) {
          for_each_set(x, options, axes, [&](const Dims& set, const Members& ranked) {
            write(out[0], set, value_of(x, ranked, k - 1, options.order));
            if (out.size() == 1) return;
            if (k > std::ssize(ranked)) return write(out[1], set, -1);
            const Dims& at = ranked[k - 1];
            write(out[1], set,
                  axes.is_all() ? (at[0] * x.shape()[1] + at[1]) * x.shape()[2] + at[2] : at[1]);
          });
        },
        [&](const Views&, const Views& out) {
          cpu::force_cut_method(static_cast<cpu::CutMethod>(method + 1));
          out.size() == 1 ? kth(x, k, out[0], own) : kth_with_indices(x, k, out[0], out[1], own);
        },
        kMethods - 1);
  }
};

TEST_P(CutProperty, EveryForm) {
  for (int i = 0; i < 4; ++i) {
    for (int form = 0; form <= 3; ++form) {
      check({between(1, 3), between(1, 90), between(1, 3)}, form);
      check({1, between(1, 20), between(1, 40)}, form);
    }
    check({between(1, 40), between(1, 33), 1}, 0);
    check({1, between(1, 2), 300}, 0);
  }
  check({1, between(4100, 7000), 1}, 0);
  check({1, between(1030, 1100), 5}, 0);
  check({1, between(1030, 2500), 1}, 1);
}

INSTANTIATE_TEST_SUITE_P(, CutProperty,
                         testing::Combine(testing::Values(Backend::cpu),
                                          testing::ValuesIn(kDTypes)),
                         name_of_case);

}  // namespace
}  // namespace argpeak::test
