// The entry point of max and min pooling on the CPU. run() picks one of the methods below and runs
// it.
//
// A lane is one element of a SIMD vector. A plane is the spatial data of one sample and one
// channel. A pixel is all the channels at one spatial point.
#pragma once

#include <cstdint>
#include <optional>

#include "core/pool_plan.h"

namespace argpeak::cpu {

/// The methods differ mainly in what the lanes of a vector hold. Each is explained in the file of
/// its name, such as rows.cc.
enum class PoolMethod : std::uint8_t {
  unrolled,   ///< Kernels compiled for the commonest window sizes and element types.
  channels,   ///< Each lane holds one of a pixel's adjacent channels.
  rows,       ///< The lanes hold neighbouring windows of a row, and their channels if few.
  planes,     ///< Each lane holds a different small plane, after a transposition.
  columns,    ///< Vectors pool tall windows downwards, and scalar code then pools across.
  reduction,  ///< The kernels of max and argmax reduce large windows that barely overlap.
  elements,   ///< Scalar code compares one element at a time. This method accepts any job.
};

void run(const core::PoolPlan& plan);

/// These two are for tests. method_for() returns the method that run() would use. After
/// force_method(), run() uses the given method for every job that the method accepts. Passing
/// std::nullopt restores the usual choice.
PoolMethod method_for(const core::PoolPlan& plan);
void force_method(std::optional<PoolMethod> method);

}  // namespace argpeak::cpu
