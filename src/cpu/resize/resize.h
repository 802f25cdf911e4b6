// The CPU back end's argmax_resized and threshold_resized. Both resize their input by linear
// interpolation, without storing the resized tensor. argmax_resized gives the best class at each
// output position, and threshold_resized whether each resized value is above a threshold.
#pragma once

#include "core/resize_plan.h"

namespace argpeak::cpu {

void run(const core::ResizePlan& plan);
void run(const core::ThresholdPlan& plan);

}  // namespace argpeak::cpu
