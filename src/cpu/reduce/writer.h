// Writes a tile's winners to a reduction's outputs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/reduce_plan.h"
#include "cpu/reduce/results.h"

namespace argpeak::cpu {

/// One side's winners for a run of outputs.
struct Leaders {
  const std::byte* keys;
  Positions ordinals;
};

/// `outputs` is the run's length and step, and `first` where it starts.
void write_results(const core::ReducePlan& plan, const ResultKernels& kernels,
                   const core::Offsets& first, const core::Loop& outputs,
                   const std::array<Leaders, 2>& sides);

}  // namespace argpeak::cpu
