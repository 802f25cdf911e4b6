// Finds the key of a given rank in a set that fits the cache. A "set" is the elements that are
// ranked against each other: a "line" (one row of the input along the chosen axis) or a part of
// one. A "key" is an integer that is larger for a better element (core/key.h). To "stage" a set is
// to copy all its keys to scratch memory, where a quickselect can run on them.
#pragma once

#include <cstdint>
#include <span>

#include "cpu/keys/list_kernels.h"
#include "cpu/rank/set_walk.h"
#include "cpu/simd/scratch.h"

namespace argpeak::cpu {

template <typename K>
class StagedSets {
 public:
  StagedSets(const core::CutPlan& plan, const TeamNeeds& needs, Target target)
      : reader_(plan, target),
        select_(list_kernels<K>(target).select),
        keys_(memory_.aligned_list<K>(needs.lines * staging_pitch(needs.largest_staged)).data()),
        spare_(memory_.aligned_list<K>(2 * (needs.largest_staged + kSpareKeys)).data()) {}

  /// Stages `set`, and the sets at the same positions in the following lines: lines.length sets in
  /// all. Neighbouring lines are read together because they may share cache lines, as the columns
  /// of a matrix do. It then calls visit(set, keys) for each of those sets. If the sets are too
  /// long to stage, nothing is read, and `keys` is null.
  template <typename Visit>
  void for_each(Set set, const core::Loop& lines, const Visit& visit) {
    const bool stages = is_staged(set.size());
    const std::int64_t pitch = staging_pitch(set.size());
    if (stages && set.size() > 0) {
      lines.length > 1 ? reader_.read_lines(set, lines, keys_, pitch)
                       : reader_.read(set, {0, set.size()}, keys_);
    }
    for (std::int64_t i = 0; i < lines.length; ++i) {
      visit(set, stages ? keys_ + i * pitch : nullptr);
      set.line.add(lines.step, 1);
    }
  }

  /// Finds the rank-th largest of the `count` keys, so the rank 1 gives the largest. The keys
  /// themselves are not changed.
  Selected<K> select(const K* keys, std::int64_t count, std::int64_t rank) const {
    return select_({keys, static_cast<std::size_t>(count)}, rank, spare_);
  }

 private:
  SetReader<K> reader_;
  decltype(ListKernels<K>::select) select_;
  Arena memory_;
  K* keys_;
  K* spare_;
};

}  // namespace argpeak::cpu
