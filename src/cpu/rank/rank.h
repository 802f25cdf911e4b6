// The CPU's operations that need the element of a given rank in each set: quantiles, kth,
// topk_mask, and topk with groups or without sorting.
#pragma once

#include <cstdint>
#include <optional>

#include "core/cut_plan.h"
#include "core/quantile_plan.h"

namespace argpeak::cpu {

enum class RankMethod : std::uint8_t {
  special,    ///< For masks of very short sets (short_sets.cc), and labels (best_of_groups.cc).
  network,    ///< A sorting network, with a set in each lane.
  staged,     ///< A quickselect among all the keys of a set.
  bracketed,  ///< A quickselect among the keys that lie between two keys of a sample.
  missed,     ///< Only for tests: the bracket is put in the wrong place, so digits are counted.
};

void run(const core::CutPlan& plan);
void run(const core::QuantilePlan& plan);

/// Tests force a method, which is then used wherever it accepts the job.
void force_rank_method(std::optional<RankMethod> method);
std::optional<RankMethod> forced_rank_method();

}  // namespace argpeak::cpu
