// The plan of the calls that cut each set of elements after its k-th best, which divides the k best
// from the rest: kth, topk_mask, and a topk that is unsorted or has `over`.
//
// A line is one row along the chosen axis, or the whole input if the call is over all axes. A line
// is one set, unless `over` divides it into several.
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

/// A back end must allow for an empty input. It must not trust the bounds or labels in `list`
/// either, because another thread may have changed them since they were checked.
struct CutPlan : Buffers {
  CutResult result;
  const KeyRule* key;
  Ties ties;
  std::int64_t k;
  /// The loops over the elements of one line, innermost first, which visit them by rising index.
  /// There is at least one. They move through the output only for CutResult::mask.
  Loops elements{};
  /// The loops over the lines, innermost first. Each runs forwards through the input.
  Loops lines{};
  /// Where the first line starts in each buffer.
  Offsets origin{};
  /// `place_step` leads from one of a set's k results to the next. `set_step` leads from one set's
  /// results to those of the next set in the same line.
  Offsets place_step{};
  Offsets set_step{};

  /// How a line is divided into sets. Without `over`, it is a single block of its whole length.
  SetForm form = SetForm::blocks;
  std::int64_t set_count = 1;
  std::int64_t block_length = 0;
  /// The bounds or the labels, for the forms that have them.
  IntegerList list{};
};

}  // namespace argpeak::core
