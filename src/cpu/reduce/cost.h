// A rough count of a reduction's cycles, good enough to rank the ways of running it.
#pragma once

#include "cpu/reduce/choice.h"

namespace argpeak::cpu {

/// Estimates the cycles for each element of the input, if the reduction `plan` is run with the
/// kernel and the order of loops that `choice` describes. `loops` is all_loops(plan), and
/// `vector_lanes` is the number of elements in a SIMD vector.
double cycles_for(const core::ReducePlan& plan, const core::Loops& loops, const Choice& choice,
                  std::int64_t vector_lanes);

}  // namespace argpeak::cpu
