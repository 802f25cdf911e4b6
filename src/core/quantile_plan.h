// The plan of median and quantile, which describes the call as loops over memory for a back end to
// run, and the formula for where a quantile lies among sorted elements. A set is the group of
// elements whose quantile is taken, such as a row. cut_plan.h describes the loops.
#pragma once

#include <cstdint>
#include <span>

#include "argpeak/quantile.h"
#include "core/cut_plan.h"

namespace argpeak::core {

/// Where a quantile lies in a sorted set: its value is (1 - fraction) * sorted[low] + fraction *
/// sorted[high], where sorted[0] is the lowest element.
struct QuantilePlace {
  std::int64_t low;
  std::int64_t high;
  double fraction;
};

constexpr bool picks_an_element(QuantileMethod method) {
  return method != QuantileMethod::linear && method != QuantileMethod::midpoint;
}

/// A quantile reuses CutPlan, the plan of kth, because both look for the element at a given rank.
/// The inherited `key` sorts the elements in rising order, with -0 below +0. The inherited
/// `place_step` is the distance in the outputs from the result for one entry of `quantiles` to that
/// for the next.
struct QuantilePlan : CutPlan {
  /// Returns where the quantile q lies among `count` sorted elements. `count` must be at least 1.
  QuantilePlace place_of(double q, std::int64_t count) const {
    const double place = q * static_cast<double>(count - 1);
    const std::int64_t low = std::min(static_cast<std::int64_t>(place), count - 1);
    const double fraction = place - static_cast<double>(low);
    if (fraction == 0 || low == count - 1) return {low, low, 0};
    if (method == QuantileMethod::linear) return {low, low + 1, fraction};
    if (method == QuantileMethod::midpoint) return {low, low + 1, 0.5};
    const bool is_nearer_the_higher = fraction > 0.5 || (fraction == 0.5 && low % 2 == 1);
    const bool takes_higher =
        method == QuantileMethod::nearest ? is_nearer_the_higher : method == QuantileMethod::higher;
    const std::int64_t rank = takes_higher ? low + 1 : low;
    return {rank, rank, 0};
  }

  std::span<const double> quantiles;
  QuantileMethod method;
};

}  // namespace argpeak::core
