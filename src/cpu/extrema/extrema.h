// The CPU back end's local maxima and minima.
#pragma once

#include "argpeak/select.h"
#include "core/select_plan.h"

namespace argpeak::cpu {

Peaks run(const core::LocalPlan& plan);

void measure_peaks(const core::PeakMeasures& job);

}  // namespace argpeak::cpu
