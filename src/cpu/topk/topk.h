// The CPU back end's top-k.
#pragma once

#include <cstdint>
#include <optional>

#include "argpeak/select.h"
#include "core/select_plan.h"

namespace argpeak::cpu {

enum class TopKMethod : std::uint8_t {
  rows,       ///< One row at a time, through a shortlist: rows.cc.
  lanes,      ///< Neighbouring rows together, one in each lane: lanes.cc.
  reduction,  ///< For k = 1.
};

void run(const core::TopKPlan& plan);

/// For tests: the method that a plan gets, and one to use instead wherever it accepts the job.
TopKMethod method_for(const core::TopKPlan& plan);
void force_topk_method(std::optional<TopKMethod> method);

}  // namespace argpeak::cpu
