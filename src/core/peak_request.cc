// Checks the arguments of find_peaks, local_maxima and local_minima, and turns them into plans,
// which are loops over memory for the kernels to run (see select_plan.h).
//
// The kernels compare keys rather than values. A key is an integer that stands for an element, and
// is larger for a better one (see key.h). So the caller's threshold is turned into a key here too.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "argpeak/errors.h"
#include "core/arithmetic.h"
#include "core/choices.h"
#include "core/dtype.h"
#include "core/requests.h"
#include "core/windows.h"
#include "system/float_unit.h"

namespace argpeak::core {
namespace {

/// Returns the exact value of an element of type `dtype`, given its bits sign-extended to 64. The
/// element must not be a NaN.
Number value_of(std::int64_t bits, DType dtype) {
  if (is_signed_integer(dtype)) return static_cast<Number>(bits);
  const auto ones = static_cast<std::uint64_t>(all_ones(size_of(dtype)));
  if (!is_float(dtype)) return static_cast<Number>(static_cast<std::uint64_t>(bits) & ones);

  const std::uint64_t size = static_cast<std::uint64_t>(bits) & ones / 2;
  const std::uint64_t infinity = infinity_bits(dtype);
  const int fraction_bits = info_of(dtype).fraction_bits;
  const auto bias = static_cast<int>(infinity >> fraction_bits) / 2;
  const int exponent = std::max(static_cast<int>(size >> fraction_bits), 1);
  const std::uint64_t digits = size - (static_cast<std::uint64_t>(exponent - 1) << fraction_bits);
  const double magnitude =
      size == infinity && info_of(dtype).has_infinity
          ? HUGE_VAL
          : std::ldexp(static_cast<double>(digits), exponent - bias - fraction_bits);
  return bits < 0 ? -magnitude : magnitude;
}

/// Returns the lowest key whose value passes the threshold, by being at least the threshold for
/// Order::max, or at most the threshold for Order::min. Returns nothing if no value of the type
/// passes. The key is found by binary search with exact comparisons, because converting the
/// threshold to the element's type could round it.
std::optional<std::int64_t> least_key_at(Number threshold, const KeyRule& rule, DType dtype,
                                         Order order) {
  const system::FloatUnit keeps_subnormals;
  const auto reaches = [&](std::int64_t key) {
    const std::int64_t bits = with_width(rule.width, [&](auto zero) -> std::int64_t {
      using T = decltype(zero);
      return ScalarKey<T>(rule).decode(rule.kind, static_cast<T>(key));
    });
    const Number value = value_of(bits, dtype);
    return order == Order::max ? threshold <= value : value <= threshold;
  };
  std::int64_t low = key_of(rule, rule.worst);
  std::int64_t high = dtype == DType::boolean ? low + 1 : rule.highest;
  if (!reaches(high)) return std::nullopt;
  while (low < high) {
    const std::int64_t middle = std::midpoint(low, high);
    if (reaches(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

template <typename Request>
SearchPlan search_plan(const Request& request, Order order) {
  const View& x = *request.x;
  const auto& options = request.options;
  const std::int64_t k = std::min(options.k.value_or(x.size()), x.size());
  if (k < 0) fail<ValueError>("k is ", k, ", but must be at least 0");
  check_index_dtype("the type of the coordinates", request.index_dtype,
                    *std::max_element(x.shape().begin(), x.shape().end()) - 1, false);
  if (std::isnan(static_cast<double>(options.threshold.value_or(0))))
    fail<ValueError>("threshold is NaN, but must be a number");
  check_device(options.device, x);

  SearchPlan plan{x, &key_rule(x.dtype(), order, Nan::omit, true), request.index_dtype};
  for (std::size_t axis = 0; axis < x.rank(); ++axis)
    plan.axes.push_back({x.shape()[axis], {x.strides()[axis], {}, 0}});
  const auto least = options.threshold
                         ? least_key_at(*options.threshold, *plan.key, x.dtype(), order)
                         : plan.key->lowest;
  plan.k = least ? k : 0;
  plan.least_key = least.value_or(0);
  return plan;
}

void check_filters(const LocalOptions& options, std::size_t searched) {
  if (searched < 1 || searched > 3) {
    fail<ValueError>("axis names ", searched, " axes",
                     options.axes.is_all() ? " (by default all)" : "", ", but a search has 1 to 3");
  }
  if (options.border < 0)
    fail<ValueError>("border is ", options.border, ", but must be at least 0");
  if (const double distance = options.distance.value_or(1); std::isnan(distance) || distance < 1)
    fail<ValueError>("distance is ", std::isnan(distance) ? "NaN" : "under 1",
                     ", but must be at least 1");
  if (std::isnan(options.prominence.value_or(0)))
    fail<ValueError>("prominence is NaN, but must be a number");
  if (options.prominence && searched != 1)
    fail<ValueError>("prominence is for one searched axis, but axis names ", searched);
}

void plan_loops(PeakPlan& plan, const View& x, const Windows& windows, Ties ties) {
  std::int64_t weight = ties == Ties::first ? 1 : -1;
  for (std::size_t axis = x.rank(); axis-- > 0; weight *= x.shape()[axis]) {
    const Loop loop{x.shape()[axis], {x.strides()[axis], {}, weight}};
    if (loop.length == 1) continue;
    const std::size_t spatial = axis - windows.first_spatial();
    if (spatial < windows.spatial_count()) {
      plan.plane[spatial] = {forwards(loop, plan.origin),
                             std::min(windows.axis(spatial).before, loop.length - 1)};
    } else if (windows.index_weight(axis) != 0) {
      plan.channels = loop;
    } else {
      plan.groups.push_back(loop);
    }
  }
  std::sort(plan.plane.begin(), plan.plane.end(), [](const PeakAxis& a, const PeakAxis& b) {
    return std::tuple(a.loop.length == 1, a.loop.step.input) >
           std::tuple(b.loop.length == 1, b.loop.step.input);
  });
}

}  // namespace

PeakPlan plan(const PeakRequest& request) {
  const View& x = *request.x;
  const PeakOptions& options = request.options;
  check_choice("per", options.per);
  const Windows windows =
      Windows::centred(x.shape(), request.window, options.layout,
                       options.per == Per::plane ? Index::plane : Index::sample);
  check_choice("ties", options.ties);
  PeakPlan plan{search_plan(request, Order::max)};
  if (plan.k > 0) plan_loops(plan, x, windows, options.ties);
  return plan;
}

LocalPlan plan(const LocalRequest& request) {
  const View& x = *request.x;
  const LocalOptions& options = request.options;
  const std::uint64_t searched = bits_of_axes(x.rank(), options.axes);
  check_filters(options, options.axes.is_all() ? x.rank() : options.axes.listed().size());
  LocalPlan plan{search_plan(request, request.order), request.order};
  if (plan.k == 0) return plan;

  std::size_t free = plan.field.size();
  std::int64_t weight = 1;
  std::int64_t longest = 1;
  for (std::size_t axis = x.rank(); axis-- > 0; weight *= x.shape()[axis]) {
    const Loop loop{x.shape()[axis], {x.strides()[axis], {}, weight}};
    const bool is_searched = (searched >> axis & 1) != 0;
    if (is_searched && options.border >= divide_up(loop.length, 2)) plan.k = 0;
    if (loop.length == 1) continue;
    if (is_searched) plan.field[--free] = loop;
    if (is_searched) longest = std::max(longest, loop.length);
    if (!is_searched) plan.fields.push_back(loop);
  }
  // If every searched axis has length 1, an element has no neighbour, and so is no maximum.
  if (longest == 1) plan.k = 0;
  plan.border = options.border;
  const double distance = std::ceil(options.distance.value_or(1));
  plan.distance =
      distance < static_cast<double>(longest) ? static_cast<std::int64_t>(distance) : longest;
  plan.prominence = options.prominence.value_or(0);
  // The kernels read along field[2] with SIMD vectors, and a row shorter than kShortRow would leave
  // most of a vector empty. So the last two axes are swapped if that gives longer rows. The swap
  // changes the order in which maxima are found, so it is not done if the filter for `k` or for
  // `distance` will run, as those filters need the maxima in C order.
  constexpr std::int64_t kShortRow = 16;
  if (plan.field[2].length < std::min(kShortRow, plan.field[1].length) &&
      !plan.filters_by_distance() && !options.k)
    std::swap(plan.field[1], plan.field[2]);
  return plan;
}

}  // namespace argpeak::core
