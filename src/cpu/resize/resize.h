// The CPU back end's resized argmax.
#pragma once

#include "core/resize_plan.h"

namespace argpeak::cpu {

void run(const core::ResizePlan& plan);
void run(const core::ThresholdPlan& plan);

}  // namespace argpeak::cpu
