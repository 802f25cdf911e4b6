// The CPU back end's top-k. A "row" is one 1-D slice of the input along the chosen axis, and gives
// k results.
#pragma once

#include <cstdint>
#include <optional>

#include "argpeak/select.h"
#include "core/cut_plan.h"
#include "core/select_plan.h"

namespace argpeak::cpu {

enum class TopKMethod : std::uint8_t {
  rows,       ///< Takes one row at a time, and keeps a short list of candidates: rows.cc.
  lanes,      ///< Takes neighbouring rows together, one in each slot of a SIMD vector: lanes.cc.
  screened,   ///< Like `lanes`, but first drops each row's elements that are below a threshold.
  reduction,  ///< Runs k = 1 as a max or min with indices.
};

void run(const core::TopKPlan& plan);
/// Writes each row's top k in the order of their indices rather than of their values. `sorted` and
/// `cut` are two plans for the same call, and whichever is quicker is run. `sorted` is the usual
/// top-k, whose results are then sorted by index. `cut` finds the k-th best element, and then
/// collects the elements that reach it.
void run_unsorted(const core::TopKPlan& sorted, const core::CutPlan& cut);
/// Finds a separate top k for each group of elements along the axis. The user describes the groups
/// as Blocks of equal length, by their Offsets, or with Labels for the elements.
void run_in_groups(const core::CutPlan& plan);

/// For tests. method_for() tells which method a plan gets. force_topk_method() makes later calls
/// use the given method wherever it can do the job.
TopKMethod method_for(const core::TopKPlan& plan);
void force_topk_method(std::optional<TopKMethod> method);

}  // namespace argpeak::cpu
