// A reduction as nested loops over memory, which is all that a back end needs to know of it.
//
// Each element of a set has an ordinal: its index if the first of equals wins, and the index
// counted from the end if the last does. The winner has the largest key, and among those the lowest
// ordinal.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/loops.h"
#include "core/reduction.h"

namespace argpeak::core {

struct ReducePlan {
  ReducePlan(const Reduction& reduction, Outputs outputs);

  /// Where the element of an ordinal lies, in bytes from its set's origin.
  std::int64_t offset_of_ordinal(std::int64_t ordinal) const;

  Returns returns;
  std::array<const KeyRule*, 2> keys;
  std::array<std::int64_t, 2> output_widths{};
  /// index = index_of_ordinal_zero + index_direction * ordinal.
  std::int64_t index_of_ordinal_zero = 0;
  std::int64_t index_direction = 1;

  /// The element at the lowest address, relative to each view's data().
  Offsets origin{};
  /// Innermost first. Every loop is longer than 1 and runs forwards through the input, and no two
  /// can be merged. Only kept loops may have an input step of 0.
  Loops kept;
  Loops reduced;
};

}  // namespace argpeak::core
