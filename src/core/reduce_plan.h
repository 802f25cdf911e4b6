// A reduction as nested loops over memory, which is all that a back end needs to know of it.
//
// Each element of a set has an ordinal: its index if the first of equals wins, and the index
// counted from the end if the last does. The winner has the largest key, and among those the lowest
// ordinal.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/buffers.h"
#include "core/key.h"
#include "core/loops.h"

namespace argpeak::core {

enum class Returns : std::uint8_t {
  values,
  indices,
  values_and_indices,
  both_values,   // Under the order, then under its opposite.
  both_indices,  // Likewise.
};

constexpr std::size_t output_count(Returns returns) { return returns <= Returns::indices ? 1 : 2; }
constexpr std::size_t side_count(Returns returns) {
  return returns >= Returns::both_values ? 2 : 1;
}

constexpr bool has_indices(Returns returns) {
  return returns != Returns::values && returns != Returns::both_values;
}

constexpr bool holds_indices(Returns returns, std::size_t output) {
  return returns == Returns::values_and_indices ? output == 1 : has_indices(returns);
}

struct ReducePlan : Buffers {
  /// The loops may be of any length, order and direction, but those of the set come last axis
  /// first. Their ordinals are ignored.
  ReducePlan(const Buffers& buffers, Returns results, const std::array<const KeyRule*, 2>& rules,
             Ties ties, const Loops& sets, const Loops& elements, const Offsets& start = {});

  /// Where the element of an ordinal lies, in bytes from its set's origin.
  std::int64_t offset_of_ordinal(std::int64_t ordinal) const;

  Returns returns;
  /// The second is for the opposite order, which a plan with a mask never wants.
  std::array<const KeyRule*, 2> keys;
  std::int64_t set_size;
  /// index = index_of_ordinal_zero + index_direction * ordinal.
  std::int64_t index_of_ordinal_zero = 0;
  std::int64_t index_direction = 1;

  /// The element at the lowest address, relative to each buffer's data().
  Offsets origin;
  /// Innermost first. Every loop is longer than 1 and runs forwards through the input, and no two
  /// can be merged. A reduced loop moves in the input or in the mask.
  Loops kept;
  Loops reduced;
};

}  // namespace argpeak::core
