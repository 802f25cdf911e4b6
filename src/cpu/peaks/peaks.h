// The CPU back end's peaks and local maxima.
#pragma once

#include "argpeak/select.h"
#include "core/select_plan.h"

namespace argpeak::cpu {

Peaks run(const core::PeakPlan& plan);
Peaks run(const core::LocalPlan& plan);

}  // namespace argpeak::cpu
