// The CPU back end's top-k and peaks.
#pragma once

#include "argpeak/select.h"
#include "core/select_plan.h"

namespace argpeak::cpu {

void run(const core::TopKPlan& plan);
Peaks run(const core::PeakPlan& plan);

}  // namespace argpeak::cpu
