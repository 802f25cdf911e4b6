// The CPU back end's pooling and unpooling.
#pragma once

#include "core/pool_plan.h"

namespace argpeak::cpu {

void run(const core::PoolPlan& plan);

/// Throws ValueError for an index outside its window.
void check_indices(const core::UnpoolPlan& plan);
void run(const core::UnpoolPlan& plan);

}  // namespace argpeak::cpu
