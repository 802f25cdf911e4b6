// Builds a ReducePlan, by simplifying the loops over a reduction's axes: it drops loops that do
// nothing, turns the others towards higher addresses, and sorts and merges them.
//
// A set is the elements that compete for one result. An element's ordinal is its index in its set,
// counted from the end for Ties::last, so that the lowest ordinal always wins a tie.
#include "core/reduce_plan.h"

#include <cstdlib>

namespace argpeak::core {

ReducePlan::ReducePlan(const Buffers& buffers, Returns results,
                       const std::array<const KeyRule*, 2>& rules, Ties ties, const Loops& sets,
                       const Loops& elements, const Offsets& start)
    : Buffers(buffers),
      returns(results),
      keys(rules),
      set_size(iteration_count(elements)),
      origin{start.input, start.output, 0, start.mask} {
  if (ties == Ties::last) {
    index_of_ordinal_zero = set_size - 1;
    index_direction = -1;
  }
  for (const Loop& loop : sets) {
    if (loop.length > 1)
      kept.push_back(
          forwards({loop.length, {loop.step.input, loop.step.output, 0, loop.step.mask}}, origin));
  }
  // `weight` is how much an element's index grows with one step along the current axis. If no
  // indices are reported, it stays 0, so that the ordinal steps cannot keep two loops from merging.
  std::int64_t weight = has_indices(returns) ? 1 : 0;
  for (const Loop& loop : elements) {
    // An axis with the stride 0 in both the input and the mask needs no loop. It only repeats one
    // element, and of those copies the one with the lowest ordinal would win anyway.
    if (loop.length > 1 && (loop.step.input != 0 || loop.step.mask != 0)) {
      if (index_direction < 0) origin.ordinal += weight * (loop.length - 1);
      reduced.push_back(forwards(
          {loop.length, {loop.step.input, {}, weight * index_direction, loop.step.mask}}, origin));
    }
    weight *= loop.length;
  }
  sort_and_merge(kept);
  sort_and_merge(reduced);
}

std::int64_t ReducePlan::offset_of_ordinal(std::int64_t ordinal) const {
  if (reduced.size() == 1 && std::abs(reduced[0].step.ordinal) == 1) {
    return (ordinal - origin.ordinal) * reduced[0].step.ordinal * reduced[0].step.input;
  }
  // The ordinal is a mixed-radix number with one digit for each reduced loop, as a flat index has
  // one for each axis. A digit is the position along its loop, counted from the loop's end if the
  // loop's ordinal step is negative.
  std::int64_t offset = 0;
  for (const Loop& loop : reduced) {
    const std::int64_t digit = ordinal / std::abs(loop.step.ordinal) % loop.length;
    offset += (loop.step.ordinal > 0 ? digit : loop.length - 1 - digit) * loop.step.input;
  }
  return offset;
}

}  // namespace argpeak::core
