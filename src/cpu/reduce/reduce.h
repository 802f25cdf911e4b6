// The CPU back end's reductions, such as max and argmax over some axes of a tensor.
#pragma once

#include <cstdint>
#include <optional>

#include "core/reduce_plan.h"

namespace argpeak::cpu {

/// The kernels for reductions, each of which suits one memory layout. Each is in the source file of
/// the same name.
enum class ReduceMethod : std::uint8_t {
  rows,         ///< Reduces long rows, a SIMD vector of elements at a time.
  medium_rows,  ///< Reduces rows that are a few vectors long, and finishes several at once.
  short_rows,   ///< Transposes short rows, so that each slot of a vector reduces one row.
  columns,      ///< Reduces the columns of a wide matrix, one column in each slot of a vector.
  matrices,     ///< Reduces the columns of small or narrow matrices, with the winners in registers.
};

void run(const core::ReducePlan& plan);

/// For tests. method_for() tells which method a plan gets. force_reduce_method() makes later calls
/// use the given method wherever it can do the job.
ReduceMethod method_for(const core::ReducePlan& plan);
void force_reduce_method(std::optional<ReduceMethod> method);

}  // namespace argpeak::cpu
