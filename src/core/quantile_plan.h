// Quantiles as loops over memory, and where a quantile lies among a set's sorted elements.
#pragma once

#include <cstdint>
#include <span>

#include "argpeak/quantile.h"
#include "core/cut_plan.h"

namespace argpeak::core {

/// A quantile is (1 - fraction) times the element at the rank `low`, plus fraction times the one at
/// `high`. The lowest element has the rank 0.
struct QuantilePlace {
  std::int64_t low;
  std::int64_t high;
  double fraction;
};

constexpr bool picks_an_element(QuantileMethod method) {
  return method != QuantileMethod::linear && method != QuantileMethod::midpoint;
}

/// The plan of a quantile. Its loops and sets are laid out as for kth, and its keys rise with the
/// values, with -0 below +0. Here `place_step` leads from the results for one q to those for the
/// next.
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
