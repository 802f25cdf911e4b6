// topk_mask for very short blocks of consecutive elements, such as the blocks of four in 2:4
// sparsity. Each element is compared with all the others in its block.
#pragma once

#include "core/cut_plan.h"

namespace argpeak::cpu {

/// Whether the plan is a topk_mask that mark_short_sets() can do.
bool short_sets_accept(const core::CutPlan& plan);
void mark_short_sets(const core::CutPlan& plan);

}  // namespace argpeak::cpu
