// The plan of kth, of topk_mask, and of a topk that is unsorted or has the option `over`. A plan
// describes a call as loops over memory (see loops.h), for a back end to run. All three calls find
// the k-th best element of each set, and so "cut" the set into its k best elements and the rest.
//
// A line is one row along the chosen axis, or the whole input if the call is over all axes. A set
// is a group of elements that are ranked together. Each line is one set, unless `over` divides the
// line into several: blocks of equal length, segments between bounds, or groups that share a label.
#pragma once

#include <cstdint>
#include <optional>

#include "core/set_plan.h"

namespace argpeak::core {

/// What is written for each set.
enum class CutResult : std::uint8_t {
  kth,          ///< The k-th best value and, if there is a second output, its index.
  mask,         ///< A bool for each element, which is true for the k best.
  best_first,   ///< The k best values and their indices, from the best down.
  index_order,  ///< The k best values and their indices, by rising index.
};

/// The code that runs this plan must cope with an input that has no elements. It must also guard
/// against bounds or labels in `list` that are out of range: they lie in the caller's memory, so
/// another thread may have changed them since they were checked.
struct CutPlan : Buffers {
  CutResult result;
  const KeyRule* key;
  Ties ties;
  std::int64_t k;
  /// The loops that visit one line's elements by rising index, innermost first. There is at least
  /// one loop. Their output steps are 0, except for CutResult::mask, which has a result for every
  /// element.
  Loops elements{};
  /// The loops over the lines, innermost first. Each moves towards higher addresses in the input.
  Loops lines{};
  /// Where the first line starts in each buffer.
  Offsets origin{};
  /// Distances in the outputs, in bytes. `place_step` leads from one of a set's k results to the
  /// next. `set_step` leads from one set's results to those of the next set in the same line.
  Offsets place_step{};
  Offsets set_step{};

  /// How a line is divided into sets. A call without `over` is described as having one block, whose
  /// `block_length` is the length of the line.
  SetForm form = SetForm::blocks;
  std::int64_t set_count = 1;
  std::int64_t block_length = 0;
  /// The caller's bounds for SetForm::offsets, or labels for SetForm::labels. Blocks need no list.
  IntegerList list{};
};

}  // namespace argpeak::core
