// Argument checks that every operation shares. Each throws TypeError, ValueError or AxisError.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "argpeak/rules.h"
#include "argpeak/tensor.h"

namespace argpeak::core {

/// The caller's outputs, or none when the library allocates them.
using Outputs = std::span<const MutableView* const>;

/// "out", or "out[i]" for one of a pair.
const char* output_name(Outputs outputs, std::size_t i);

void check_rules(Nan nan, Ties ties);

/// The axis counted from the front.
std::size_t checked_axis(std::int64_t axis, std::size_t rank);

/// Checks that indices up to `largest`, and -1 if `may_be_missing`, fit the type `argument` names.
void check_index_dtype(const char* argument, DType dtype, std::int64_t largest,
                       bool may_be_missing);

/// The type of output i, which holds indices: `requested`, else the output's own, else int64.
DType checked_index_dtype(std::optional<DType> requested, Outputs outputs, std::size_t i,
                          std::int64_t largest, bool may_be_missing);

/// Checks output i's shape and type, and that it shares no memory with itself or earlier outputs.
void check_output(Outputs outputs, std::size_t i, const Dims& shape, DType dtype);

void check_apart(Outputs outputs, const char* input_name, const View& input);

}  // namespace argpeak::core
