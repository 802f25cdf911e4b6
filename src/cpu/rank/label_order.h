// Lists the positions that have each label, so that the groups of Labels can be ranked one by one.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/set_plan.h"
#include "cpu/simd/scratch.h"

namespace argpeak::cpu {

/// The positions along an axis, sorted by their labels. For the labels 1, 0, 1, -1, 0, positions()
/// holds 1, 4, 0, 2, and range_of(1) is the range from 2 up to 4.
class LabelOrder {
 public:
  /// A position whose label is negative, or is `group_count` or more, is left out.
  LabelOrder(const core::IntegerList& labels, std::int64_t group_count);

  const std::int64_t* positions() const { return positions_.data(); }
  core::Range range_of(std::int64_t label) const { return {starts_[label], starts_[label + 1]}; }

 private:
  Arena memory_;
  std::span<std::int64_t> positions_;
  std::vector<std::int64_t> starts_;
};

}  // namespace argpeak::cpu
