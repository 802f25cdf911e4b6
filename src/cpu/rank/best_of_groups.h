// topk and topk_mask with `over=Labels(...)`, for a small k. The elements that share a label form a
// group, and one pass over the input keeps a short sorted list of each group's k best elements.
#pragma once

#include <functional>

#include "core/cut_plan.h"

namespace argpeak::cpu {

/// Whether find_best_of_groups() should do this job: the plan has labels, k is small, the lists
/// need little memory, and the input can be read efficiently along the chosen axis.
bool suits_group_lists(const core::CutPlan& plan);

/// Writes the k best elements of each group. It allocates all its memory first, then calls
/// before_writing(), and only then writes results. So if memory runs out, the outputs are
/// untouched.
void find_best_of_groups(const core::CutPlan& plan, const std::function<void()>& before_writing);

}  // namespace argpeak::cpu
