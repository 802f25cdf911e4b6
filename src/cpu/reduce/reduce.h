// The CPU back end's reductions.
#pragma once

#include "core/reduce_plan.h"

namespace argpeak::cpu {

void run(const core::ReducePlan& plan);

}  // namespace argpeak::cpu
