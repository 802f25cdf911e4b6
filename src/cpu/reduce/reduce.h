// The CPU back end's reductions.
#pragma once

#include <cstdint>
#include <optional>

#include "core/reduce_plan.h"

namespace argpeak::cpu {

/// The kernels for reductions. Each is in the source file of the same name. A lane is one slot of a
/// SIMD vector.
enum class ReduceMethod : std::uint8_t {
  rows,         ///< Lanes run along a long row.
  medium_rows,  ///< The same for a few vectors, with a batch of rows merged together.
  short_rows,   ///< Lanes are rows, after a transposition.
  columns,      ///< Lanes are the columns of a wide tile.
  matrices,     ///< Lanes are the columns of one small matrix, or of several of its rows.
};

void run(const core::ReducePlan& plan);

/// For tests. method_for() tells which method a plan gets. force_reduce_method() makes later calls
/// use the given method wherever it can do the job.
ReduceMethod method_for(const core::ReducePlan& plan);
void force_reduce_method(std::optional<ReduceMethod> method);

}  // namespace argpeak::cpu
