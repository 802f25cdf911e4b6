#pragma once

#include "core/cut_plan.h"

namespace argpeak::cpu {

bool short_sets_accept(const core::CutPlan& plan);
void mark_short_sets(const core::CutPlan& plan);

}  // namespace argpeak::cpu
