#include "support/select_reference.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "support/pool_reference.h"

namespace argpeak::test {
namespace {

struct Element {
  Bits bits;
  std::vector<std::int64_t> at;
};

/// The elements come in C order.
void sort_best_first(std::vector<Element>& elements, DType dtype, Order order, Ties ties) {
  if (ties == Ties::last) std::reverse(elements.begin(), elements.end());
  std::stable_sort(elements.begin(), elements.end(), [&](const Element& a, const Element& b) {
    return is_better(a.bits, b.bits, dtype, order);
  });
}

Bits reported(const std::vector<Bits>& none_or_one, DType dtype, Order order) {
  return pick(none_or_one, dtype, order, Nan::propagate, Ties::first).value_with_index;
}

bool wins_its_window(const View& x, const Dims& centre, const Dims& radii, Ties ties) {
  const Format format(x.dtype());
  Dims corner = centre;
  Dims lengths = centre;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    corner[axis] = std::max<std::int64_t>(centre[axis] - radii[axis], 0);
    lengths[axis] = std::min(centre[axis] + radii[axis] + 1, x.shape()[axis]) - corner[axis];
  }
  const Bits own = read(x, centre);
  bool other_wins_ties = ties == Ties::first;
  Dims step = origin_of(lengths);
  do {
    Dims at = corner;
    for (std::size_t axis = 0; axis < x.rank(); ++axis) at[axis] += step[axis];
    const Bits other = read(x, at);
    if (at == centre) {
      other_wins_ties = !other_wins_ties;
    } else if (!format.is_nan(other) &&
               (other_wins_ties ? !is_better(own, other, x.dtype(), Order::max)
                                : is_better(other, own, x.dtype(), Order::max))) {
      return false;
    }
  } while (advance(step, lengths));
  return !format.is_nan(own);
}

}  // namespace

long double number_in(Bits bits, DType dtype) {
  const Format format(dtype);
  const bool is_negative = format.is_signed && (bits & format.sign) != 0;
  if (dtype == DType::boolean) return bits != 0 ? 1 : 0;
  if (format.exponent == 0) return is_negative ? -1.0L * ((0 - bits) & format.all) : bits;
  if (format.is_nan(bits)) return NAN;
  if ((bits & ~format.sign) == format.exponent && dtype != DType::float8_e4m3fn)
    return is_negative ? -HUGE_VALL : HUGE_VALL;
  return value_of(bits, dtype);
}

void sort_and_cut(const View& x, const TopKOptions& options, const MutableView& values,
                  const MutableView& indices) {
  const Format format(x.dtype());
  const std::size_t axis = (options.axis + x.rank()) % x.rank();
  Dims rows = x.shape();
  rows[axis] = 1;
  Dims row = origin_of(rows);
  do {
    Dims at = row;
    std::vector<Element> elements;
    for (at[axis] = 0; at[axis] < x.shape()[axis]; ++at[axis]) {
      if (is_allowed(options.where, at) &&
          (options.nan == Nan::propagate || !format.is_nan(read(x, at))))
        elements.push_back({read(x, at), {at[axis]}});
    }
    sort_best_first(elements, x.dtype(), options.order, options.ties);
    for (at[axis] = 0; at[axis] < values.shape()[axis]; ++at[axis]) {
      const Element* found = at[axis] < std::ssize(elements) ? &elements[at[axis]] : nullptr;
      write(values, at,
            found != nullptr ? reported({found->bits}, x.dtype(), options.order)
                             : worst_result(x.dtype(), options.order));
      write(indices, at, found != nullptr ? found->at[0] : -1);
    }
  } while (advance(row, rows));
}

PeakList peaks_of(const View& x, const Dims& window, const PeakOptions& options) {
  const bool channels_are_last = options.layout == Layout::channels_last;
  const std::size_t first = x.rank() - window.size() - (channels_are_last ? 1 : 0);
  Dims radii = origin_of(x.shape());
  for (std::size_t i = 0; i < window.size(); ++i) radii[first + i] = window[i] / 2;

  std::map<std::vector<std::int64_t>, std::vector<Element>> groups;
  Dims at = origin_of(x.shape());
  do {
    if (!wins_its_window(x, at, radii, options.ties)) continue;
    if (options.threshold && number_in(read(x, at), x.dtype()) < *options.threshold) continue;
    std::vector<std::int64_t> group(at.begin(), at.begin() + first);
    if (channels_are_last) group.push_back(at.back());
    if (options.per == Per::sample && !group.empty()) group.pop_back();
    groups[group].push_back({read(x, at), {at.begin(), at.end()}});
  } while (advance(at, x.shape()));

  PeakList peaks;
  for (auto& [group, elements] : groups) {
    sort_best_first(elements, x.dtype(), Order::max, options.ties);
    elements.resize(std::min<std::size_t>(elements.size(), options.k.value_or(INT64_MAX)));
    for (const Element& element : elements) {
      peaks.push_back({reported({element.bits}, x.dtype(), Order::max)});
      peaks.back().insert(peaks.back().end(), element.at.begin(), element.at.end());
    }
  }
  return peaks;
}

PeakList listed(const Peaks& peaks) {
  PeakList list;
  for (std::int64_t i = 0; i < peaks.values.size(); ++i) {
    list.push_back({read(peaks.values, i)});
    for (std::int64_t axis = 0; axis < peaks.coordinates.shape()[1]; ++axis)
      list.back().push_back(read(peaks.coordinates, {i, axis}));
  }
  return list;
}

}  // namespace argpeak::test
