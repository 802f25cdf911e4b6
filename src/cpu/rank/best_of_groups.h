// topk and topk_mask over Labels, for a small k.
#pragma once

#include <functional>

#include "core/cut_plan.h"

namespace argpeak::cpu {

bool suits_group_lists(const core::CutPlan& plan);

/// All memory is allocated before before_writing() is called.
void find_best_of_groups(const core::CutPlan& plan, const std::function<void()>& before_writing);

}  // namespace argpeak::cpu
