#include "support/cut_reference.h"

#include <algorithm>
#include <map>

namespace argpeak::test {
namespace {

Members ranked_best_first(const View& x, const TopKOptions& options, const Members& members) {
  std::vector<std::pair<Bits, std::size_t>> order;
  for (std::size_t i = 0; i < members.size(); ++i) {
    const Bits bits = read(x, members[i]);
    const bool is_omitted = options.nan == Nan::omit && Format(x.dtype()).is_nan(bits);
    if (is_allowed(options.where, members[i]) && !is_omitted) order.emplace_back(bits, i);
  }
  if (options.ties == Ties::last) std::reverse(order.begin(), order.end());
  std::stable_sort(order.begin(), order.end(), [&](const auto& a, const auto& b) {
    return is_better(a.first, b.first, x.dtype(), options.order);
  });
  Members ranked;
  for (const auto& [bits, i] : order) ranked.push_back(members[i]);
  return ranked;
}

Bits value_of(const View& x, const Members& ranked, std::int64_t place, Order order) {
  if (place >= std::ssize(ranked)) return worst_result(x.dtype(), order);
  return pick({read(x, ranked[place])}, x.dtype(), order, Nan::propagate, Ties::first)
      .value_with_index;
}

Dims place_in_list(const TopKOptions& options, const Dims& set, std::int64_t place) {
  return options.over.index() != 0 ? Dims(set[0], set[1], place, set[2])
                                   : Dims(set[0], place, set[2]);
}

}  // namespace

void for_each_ranked_set(const View& x, const TopKOptions& options, const Axes& axes,
                         const std::function<void(const Dims&, Members)>& visit) {
  Dims at = origin_of(x.shape());
  if (axes.is_all()) {
    Members all;
    do all.push_back(at);
    while (advance(at, x.shape()));
    return visit(origin_of(x.shape()), ranked_best_first(x, options, all));
  }
  const std::int64_t length = x.shape()[1];
  const auto sets = members_of(options.over.index() != 0 ? options.over : Blocks{length}, length);
  do {
    for (std::size_t set = 0; set < sets.size(); ++set) {
      Members members;
      for (const std::int64_t position : sets[set]) members.emplace_back(at[0], position, at[2]);
      visit(Dims(at[0], set, at[2]), ranked_best_first(x, options, members));
    }
  } while (advance(at, Dims(x.shape()[0], 1, x.shape()[2])));
}

Dims shape_of_best(const View& x, std::int64_t k, const TopKOptions& options) {
  Dims sets = x.shape();
  if (options.over.index() != 0) sets[1] = std::ssize(members_of(options.over, sets[1]));
  return place_in_list(options, sets, k);
}

void best_by_sorting(const View& x, std::int64_t k, const TopKOptions& options, const Views& out) {
  for_each_ranked_set(x, options, {1}, [&](const Dims& set, Members ranked) {
    ranked.resize(std::min<std::size_t>(ranked.size(), k));
    if (!options.sorted) {
      std::map<std::int64_t, Dims> by_index;
      for (const Dims& at : ranked) by_index.emplace(at[1], at);
      ranked.clear();
      for (const auto& [index, at] : by_index) ranked.push_back(at);
    }
    for (std::int64_t i = 0; i < k; ++i) {
      write(out[0], place_in_list(options, set, i), value_of(x, ranked, i, options.order));
      write(out[1], place_in_list(options, set, i), i < std::ssize(ranked) ? ranked[i][1] : -1);
    }
  });
}

void mask_by_sorting(const View& x, std::int64_t k, const TopKOptions& options, const Axes& axes,
                     const MutableView& mask) {
  Dims at = origin_of(x.shape());
  do write(mask, at, 0);
  while (advance(at, x.shape()));
  for_each_ranked_set(x, options, axes, [&](const Dims&, const Members& ranked) {
    for (std::int64_t i = 0; i < std::min<std::int64_t>(k, std::ssize(ranked)); ++i)
      write(mask, ranked[i], 1);
  });
}

void kth_by_sorting(const View& x, std::int64_t k, const TopKOptions& options, const Axes& axes,
                    const Views& out) {
  for_each_ranked_set(x, options, axes, [&](const Dims& set, const Members& ranked) {
    const bool has_nan = !ranked.empty() && Format(x.dtype()).is_nan(read(x, ranked[0]));
    const std::int64_t place = has_nan ? 0 : k - 1;
    write(out[0], set, value_of(x, ranked, place, options.order));
    if (out.size() == 1) return;
    if (place >= std::ssize(ranked)) return write(out[1], set, -1);
    const Dims& at = ranked[place];
    write(out[1], set,
          axes.is_all() ? (at[0] * x.shape()[1] + at[1]) * x.shape()[2] + at[2] : at[1]);
  });
}

}  // namespace argpeak::test
