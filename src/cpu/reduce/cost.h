// A rough count of a reduction's cycles, good enough to rank the ways of running it.
#pragma once

#include "cpu/reduce/choice.h"

namespace argpeak::cpu {

/// Estimates the cycles that `choice` spends on each element of the input. `loops` comes from
/// all_loops().
double cycles_for(const core::ReducePlan& plan, const core::Loops& loops, const Choice& choice,
                  std::int64_t vector_lanes);

}  // namespace argpeak::cpu
