// Sorts a line by its labels, so that the groups of Labels can be ranked one by one. A line is one
// row of the input along the chosen axis, and it has one label for each position.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/cut_plan.h"

namespace argpeak::cpu {

/// An array with an entry for each position that is in a group. The entries of group i run from
/// starts[i] to starts[i + 1] - 1, and keep the order that they had in the line.
struct SortedByLabel {
  std::shared_ptr<void> entries;
  std::vector<std::int64_t> starts;
};

/// The entries are the positions themselves, as int64. For the labels 1, 0, 1, -1, 0, they are 1,
/// 4, 0, 2, and `starts` is 0, 2, 4.
SortedByLabel positions_by_label(const core::CutPlan& plan);

/// The entries are copies of the elements, without those that the `where` mask hides. The plan must
/// have only one line.
SortedByLabel elements_by_label(const core::CutPlan& plan);

}  // namespace argpeak::cpu
