// The CPU back end's pooling.
#pragma once

#include <cstdint>
#include <optional>

#include "core/pool_plan.h"

namespace argpeak::cpu {

/// Each method is explained in the file of its name, such as rows.cc. A lane is one element of a
/// vector.
enum class PoolMethod : std::uint8_t {
  unrolled,   ///< The commonest windows and types, fixed at compile time.
  channels,   ///< Each lane holds one of a pixel's adjacent channels.
  rows,       ///< The lanes hold neighbouring windows of a row, with any few channels.
  planes,     ///< Each lane holds a different small plane, after a transposition.
  columns,    ///< Vectors pool tall windows downwards, and scalar code then pools across.
  reduction,  ///< Large windows that barely overlap are a reduction over the input.
  elements,   ///< One element at a time. It accepts any job, and never visits padding.
};

void run(const core::PoolPlan& plan);

/// For tests: method_for() tells which method a plan gets. force_method() sets one that is used for
/// every job that it accepts.
PoolMethod method_for(const core::PoolPlan& plan);
void force_method(std::optional<PoolMethod> method);

}  // namespace argpeak::cpu
