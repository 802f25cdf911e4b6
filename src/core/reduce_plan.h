// The plan of max, argmax and the other reductions. A plan describes a call as nested loops over
// memory (see loops.h), which is all that a back end needs to know of the call. The elements that
// compete for one output are called a set. An element's key is an integer that is larger for a
// better element: see key.h.
//
// Each element of a set also has an ordinal, which lets one rule serve both ways to break ties.
// With Ties::first the ordinal is the element's index, and with Ties::last it is the index counted
// from the end. The winner has the largest key and, among equal keys, the lowest ordinal.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/buffers.h"
#include "core/key.h"
#include "core/loops.h"

namespace argpeak::core {

/// What a reduction writes to its one or two outputs.
enum class Returns : std::uint8_t {
  values,
  indices,
  values_and_indices,
  both_values,   // For minmax: the minimum, then the maximum.
  both_indices,  // For argminmax: the minimum's index, then the maximum's.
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
  /// The loops in `sets` step from one set to the next, and may come in any order. The loops in
  /// `elements` step within one set. They must be listed from the last axis to the first, because
  /// an index is a flat position in C order. Any loop may have length 1 or a negative step. The
  /// constructor ignores the loops' `step.ordinal`, and computes its own.
  ReducePlan(const Buffers& buffers, Returns results, const std::array<const KeyRule*, 2>& rules,
             Ties ties, const Loops& sets, const Loops& elements, const Offsets& start = {});

  /// Returns where the element with that ordinal lies, in bytes from its set's lowest address.
  std::int64_t offset_of_ordinal(std::int64_t ordinal) const;

  Returns returns;
  /// keys[0] is the rule that gives the keys for the requested order. keys[1] is the rule for the
  /// opposite order, which only minmax and argminmax use. With a `where` mask, those two calls make
  /// a separate plan for each order, so they do not use keys[1] either.
  std::array<const KeyRule*, 2> keys;
  std::int64_t set_size;
  /// An element's index is index_of_ordinal_zero + index_direction * ordinal.
  std::int64_t index_of_ordinal_zero = 0;
  std::int64_t index_direction = 1;

  /// Where the loops start: at the input element with the lowest address. The offsets are from each
  /// buffer's data().
  Offsets origin;
  /// `kept` has the loops over the axes that remain in the result, and `reduced` the loops over one
  /// set's elements. Both lists are innermost first. The constructor has simplified them: every
  /// loop is longer than 1, has no negative step through the input, and cannot be merged with its
  /// neighbour. A reduced axis along which both the input and the mask have the stride 0 gets no
  /// loop, because it only repeats one element.
  Loops kept;
  Loops reduced;
};

}  // namespace argpeak::core
