// Writes a tile's winners to a reduction's outputs.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/reduce_plan.h"
#include "cpu/reduce/results.h"

namespace argpeak::cpu {

/// The data() of a call's views.
struct Buffers {
  const std::byte* input;
  const std::byte* input_end;
  std::array<std::byte*, 2> outputs;
};

/// One side's winners for a run of outputs.
struct Leaders {
  const std::byte* keys;
  Positions ordinals;
};

/// `outputs` is the run's length and step, and `first` where it starts.
void write_results(const core::ReducePlan& plan, const Buffers& buffers,
                   const ResultKernels& kernels, const core::Offsets& first,
                   const core::Loop& outputs, const std::array<Leaders, 2>& sides);

}  // namespace argpeak::cpu
