// The calls that cut each set after its k-th best: kth, topk_mask, and topk with sets or unsorted.
#pragma once

#include <cstdint>
#include <optional>

#include "core/set_plan.h"

namespace argpeak::core {

enum class CutResult : std::uint8_t {
  kth,          ///< Its value and, if there is a second output, its index.
  mask,         ///< A bool for each element.
  best_first,   ///< k values and k indices.
  index_order,  ///< The same, unsorted.
};

/// The input may be empty. Another thread may have changed the list since it was checked.
struct CutPlan : Buffers {
  CutResult result;
  const KeyRule* key;
  Ties ties;
  std::int64_t k;
  /// At least one loop, in the order of the indices, innermost first. Only a mask moves along them.
  Loops elements{};
  /// The other axes, innermost first, forwards through the input.
  Loops lines{};
  Offsets origin{};
  /// From one place of a set's results to the next, and from one set of a line to the next.
  Offsets place_step{};
  Offsets set_step{};

  /// A line without `over` is one block.
  SetForm form = SetForm::blocks;
  std::int64_t set_count = 1;
  std::int64_t block_length = 0;
  IntegerList list{};
};

}  // namespace argpeak::core
