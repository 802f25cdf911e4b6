// A top-k as rows to select from, and the methods that run it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/select_plan.h"
#include "cpu/keys/writer.h"

namespace argpeak::cpu {

/// Positions count along a row in memory order. The ordinals of Shortlist are the positions if the
/// first of equals wins, and else their complements.
struct TopKJob : core::TopKPlan {
  /// Writes evenly spaced results from `first` on. Each comes from the row at its own place.
  void write(const ResultWriter& writer, const core::Offsets& first, const core::Loop& results,
             const void* keys, const Positions& positions) const;

  /// Whether neighbouring rows are nearer than the elements of one. There must be some.
  bool is_strided() const { return rows[0].step.input < along.step.input; }

  const core::KeyRule& rule = *key;
  Target target = active_target();
  bool first_wins = (ties == Ties::first) == (along.step.ordinal > 0);
};

/// Takes one row at a time. K is the type of the wide keys.
template <typename K>
void select_by_rows(const TopKJob& job);

/// Takes neighbouring rows together, one in each lane. With `screens`, each is thinned out first.
bool lanes_accept(const TopKJob& job);
template <typename K>
void select_by_lanes(const TopKJob& job, bool screens);

/// A cut reads a row twice. For a small k, sorting the best and then their indices costs less.
inline bool is_sorting_twice_quicker(std::int64_t k, std::int64_t length) {
  constexpr std::int64_t kAlwaysFew = 8;
  constexpr std::int64_t kElementsForEachPlace = 512;
  return k <= kAlwaysFew + length / kElementsForEachPlace;
}
void run_then_order_by_index(const core::TopKPlan& sorted);

/// For a job with a mask, after any of them.
void fix_masked_ties(const TopKJob& job);

}  // namespace argpeak::cpu
