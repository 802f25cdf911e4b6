// The CPU back end's pooling.
#pragma once

#include <cstdint>
#include <optional>

#include "core/pool_plan.h"

namespace argpeak::cpu {

/// Each has the file of its name.
enum class PoolMethod : std::uint8_t {
  unrolled,   ///< The commonest windows and types, fixed at compile time.
  channels,   ///< Vector lanes are adjacent channels.
  rows,       ///< Lanes are windows along a row, with their few channels.
  planes,     ///< Lanes are small planes, after a transposition.
  columns,    ///< Vectors fold tall windows downwards, and scalar code folds what remains across.
  reduction,  ///< Large windows that barely overlap are a reduction over the input.
  elements,   ///< One element at a time. It accepts any job, and never visits padding.
};

void run(const core::PoolPlan& plan);

/// For tests: the method that a plan gets, and one to use instead wherever it accepts the job.
PoolMethod method_for(const core::PoolPlan& plan);
void force_method(std::optional<PoolMethod> method);

}  // namespace argpeak::cpu
