// The CPU back end's sets along an axis.
#pragma once

#include "core/set_plan.h"

namespace argpeak::cpu {

void run(const core::SetPlan& plan);

/// Blocks are a reduction and its tail: blocks.cc. The other forms merge entries: forms.cc.
void reduce_blocks(const core::SetPlan& plan);

}  // namespace argpeak::cpu
