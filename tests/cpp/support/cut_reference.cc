#include "support/cut_reference.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "support/select_reference.h"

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

std::int64_t index_of(const View& x, const Axes& axes, const Dims& at) {
  return axes.is_all() ? (at[0] * x.shape()[1] + at[1]) * x.shape()[2] + at[2] : at[1];
}

/// The bits of a float32 or a float64.
Bits rounded_to(DType dtype, double number) {
  if (std::isnan(number)) return Format(dtype).plain_nan;
  return dtype == DType::float64 ? std::bit_cast<Bits>(number)
                                 : std::bit_cast<std::uint32_t>(static_cast<float>(number));
}

Bits quantile_of(const std::vector<Bits>& rising, DType dtype, double q, QuantileMethod method) {
  const double place = q * static_cast<double>(rising.size() - 1);
  const Bits low = rising[static_cast<std::size_t>(std::floor(place))];
  const Bits high = rising[static_cast<std::size_t>(std::ceil(place))];
  if (method == QuantileMethod::lower) return low;
  if (method == QuantileMethod::higher) return high;
  if (method == QuantileMethod::nearest)
    return rising[static_cast<std::size_t>(std::nearbyint(place))];
  const auto a = static_cast<double>(number_in(low, dtype));
  const auto b = static_cast<double>(number_in(high, dtype));
  const double t = method == QuantileMethod::linear ? place - std::floor(place) : 0.5;
  const double mixed = a == b ? a : std::clamp(a * (1 - t) + b * t, a, b);
  return rounded_to(dtype_of_quantiles(dtype, method), mixed);
}

}  // namespace

DType dtype_of_quantiles(DType dtype, QuantileMethod method) {
  if (method != QuantileMethod::linear && method != QuantileMethod::midpoint) return dtype;
  return Format(dtype).exponent != 0 && size_of(dtype) <= 4 ? DType::float32 : DType::float64;
}

void quantiles_by_sorting(const View& x, const std::vector<double>& q,
                          const QuantileOptions& options, const Views& out) {
  const TopKOptions ranking{.order = Order::min,
                            .nan = options.nan,
                            .ties = options.ties,
                            .where = options.where,
                            .over = options.over};
  const Format format(x.dtype());
  const auto bits_at = [&](const Dims& at) {
    return x.dtype() == DType::boolean ? Bits{read(x, at) != 0} : read(x, at);
  };
  const bool is_float = Format(out[0].dtype()).exponent != 0;
  const Bits nothing =
      is_float ? Format(out[0].dtype()).plain_nan : worst_result(x.dtype(), Order::max);
  for_each_ranked_set(x, ranking, options.axes, [&](const Dims& set, const Members& ranked) {
    std::vector<Bits> rising;
    for (const Dims& at : ranked) rising.push_back(bits_at(at));
    const bool has_nan = !rising.empty() && format.is_nan(rising[0]);
    if (format.exponent != 0) {  // The ranking lets the zeros tie, but here -0 is the lower.
      const auto is_zero = [&](Bits bits) { return (bits & ~format.sign) == 0; };
      const auto first_zero = std::find_if(rising.begin(), rising.end(), is_zero);
      std::sort(first_zero, std::find_if_not(first_zero, rising.end(), is_zero), std::greater());
    }
    for (std::size_t i = 0; i < q.size(); ++i) {
      const Dims place(i, set[0], set[1], set[2]);
      const Bits value = has_nan || rising.empty()
                             ? nothing
                             : quantile_of(rising, x.dtype(), q[i], options.method);
      write(out[0], place, value);
      if (out.size() == 1) continue;
      const auto first = std::find_if(ranked.begin(), ranked.end(), [&](const Dims& at) {
        return has_nan || bits_at(at) == value;
      });
      std::int64_t index = first == ranked.end() ? -1 : index_of(x, options.axes, *first);
      for (const Dims& at : ranked) {
        if (format.is_nan(read(x, at))) index = std::min(index, index_of(x, options.axes, at));
      }
      write(out[1], place, index);
    }
  });
}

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
    write(out[1], set, index_of(x, axes, ranked[place]));
  });
}

}  // namespace argpeak::test
