// The CPU back end's top-k.
#pragma once

#include <cstdint>
#include <optional>

#include "argpeak/select.h"
#include "core/cut_plan.h"
#include "core/select_plan.h"

namespace argpeak::cpu {

enum class TopKMethod : std::uint8_t {
  rows,       ///< One row at a time, through a shortlist: rows.cc.
  lanes,      ///< Neighbouring rows together, one in each lane: lanes.cc.
  screened,   ///< The same, after a threshold has thinned out each row.
  reduction,  ///< For k = 1.
};

void run(const core::TopKPlan& plan);
/// Gives the top k in the order of their indices. `sorted` and `cut` are two plans for the same
/// call, and it runs whichever is quicker.
void run_unsorted(const core::TopKPlan& sorted, const core::CutPlan& cut);
/// Finds the top k of each set that Blocks, Offsets or Labels describes.
void run_in_groups(const core::CutPlan& plan);

/// For tests. method_for() tells which method a plan gets. force_topk_method() makes later calls
/// use the given method wherever it can do the job.
TopKMethod method_for(const core::TopKPlan& plan);
void force_topk_method(std::optional<TopKMethod> method);

}  // namespace argpeak::cpu
