// The CPU back end's resized argmax.
#pragma once

#include "core/resize_plan.h"

namespace argpeak::cpu {

void run(const core::ResizePlan& plan);

}  // namespace argpeak::cpu
