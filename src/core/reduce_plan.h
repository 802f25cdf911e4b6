// A reduction as nested loops over memory, which is all that a back end needs to know of it. The
// elements that compete for one output are called a set.
//
// Each element of a set has an ordinal, which lets one rule serve both ways to break ties. With
// Ties::first the ordinal is the element's index, and with Ties::last it is the index counted from
// the end. The winner has the largest key and, among equal keys, the lowest ordinal.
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
  both_values,   // The best value under the order, then under its opposite (minmax).
  both_indices,  // The indices of those two (argminmax).
};

constexpr std::size_t output_count(Returns returns) { return returns <= Returns::indices ? 1 : 2; }
/// The number of winners to find in each set: two for minmax and argminmax, and otherwise one.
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
  /// `sets` are the loops over the outputs, in any order. `elements` are the loops within one set,
  /// and must be listed from the last axis to the first, because that order defines the indices.
  /// Any loop may have length 1 or run backwards. The constructor works out the ordinal steps
  /// itself.
  ReducePlan(const Buffers& buffers, Returns results, const std::array<const KeyRule*, 2>& rules,
             Ties ties, const Loops& sets, const Loops& elements, const Offsets& start = {});

  /// Returns where the element with that ordinal lies, in bytes from its set's lowest address.
  std::int64_t offset_of_ordinal(std::int64_t ordinal) const;

  Returns returns;
  /// The second rule is for the opposite order, which minmax and argminmax need. A plan with a
  /// `where` mask never asks for both orders.
  std::array<const KeyRule*, 2> keys;
  std::int64_t set_size;
  /// An element's index is index_of_ordinal_zero + index_direction * ordinal.
  std::int64_t index_of_ordinal_zero = 0;
  std::int64_t index_direction = 1;

  /// Where the loops start: at the input element with the lowest address. The offsets are from each
  /// buffer's data().
  Offsets origin;
  /// `kept` loops over the outputs, and `reduced` over the elements of one set. Both lists are
  /// innermost first. Every loop is longer than 1 and runs forwards through the input, and no two
  /// can be merged. A reduced loop always moves through the input or the mask: broadcast ones are
  /// dropped.
  Loops kept;
  Loops reduced;
};

}  // namespace argpeak::core
