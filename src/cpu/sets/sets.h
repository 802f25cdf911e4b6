// The CPU back end's sets along an axis.
#pragma once

#include "core/set_plan.h"

namespace argpeak::cpu {

void run(const core::SetPlan& plan);

/// Tells whether the sets are run as plain reductions (reductions.cc), as Blocks and long Offsets
/// are. The other forms are merged element by element (forms.cc).
bool suits_reductions(const core::SetPlan& plan);
void run_as_reductions(const core::SetPlan& plan);

/// Divides the sets into `parts` parts of about equal work, and gives the first set of `part`.
/// Offsets are divided by their number of elements, and other forms by their number of sets.
std::int64_t first_set_of(const core::SetPlan& plan, std::int64_t parts, std::int64_t part);

}  // namespace argpeak::cpu
