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
/// The top-k in the order of the indices. Both are plans of the same call, and it takes the
/// quicker.
void run_unsorted(const core::TopKPlan& sorted, const core::CutPlan& cut);
/// The top-k of each of Blocks, Offsets or Labels.
void run_in_groups(const core::CutPlan& plan);

/// For tests: the method that a plan gets, and one to use instead wherever it accepts the job.
TopKMethod method_for(const core::TopKPlan& plan);
void force_topk_method(std::optional<TopKMethod> method);

}  // namespace argpeak::cpu
