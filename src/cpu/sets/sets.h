// The CPU back end's sets along an axis.
#pragma once

#include "core/set_plan.h"

namespace argpeak::cpu {

void run(const core::SetPlan& plan);

/// Blocks and long offsets are plain reductions: reductions.cc. The rest merge entries: forms.cc.
bool suits_reductions(const core::SetPlan& plan);
void run_as_reductions(const core::SetPlan& plan);

/// Parts of equal work: by their elements for offsets, and else by their number.
std::int64_t first_set_of(const core::SetPlan& plan, std::int64_t parts, std::int64_t part);

}  // namespace argpeak::cpu
