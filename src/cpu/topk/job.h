// A top-k as rows to select from, and the methods that run it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/select_plan.h"
#include "cpu/keys/writer.h"

namespace argpeak::cpu {

/// Sorting and writing one result takes about as long as reading this many bytes.
inline constexpr double kBytesPerResult = 256;

/// A "position" counts along a row in the order of memory. A Shortlist settles ties by the lowest
/// ordinal. So it is given the position itself if the first of equals in memory wins, and ~position
/// otherwise.
struct TopKJob : core::TopKPlan {
  /// Writes the results along the loop `results`, starting at `first`, from their keys and
  /// positions. The input step of that loop leads to each result's row: it is 0 if they all come
  /// from one row.
  void write(const ResultWriter& writer, const core::Offsets& first, const core::Loop& results,
             const void* keys, const Positions& positions) const;

  /// Tells whether neighbouring rows are closer in memory than the elements of one row. `rows` must
  /// not be empty.
  bool is_strided() const { return rows[0].step.input < along.step.input; }

  const core::KeyRule& rule = *key;
  Target target = active_target();
  bool first_wins = (ties == Ties::first) == (along.step.ordinal > 0);
};

/// Runs the top-k one row at a time. K is the type that keys are widened to.
template <typename K>
void select_by_rows(const TopKJob& job);

/// select_by_lanes() takes neighbouring rows together, one in each vector lane, and lanes_accept()
/// tells whether it can do the job. With `screens`, it first finds a threshold for each row and
/// drops the elements below it.
bool lanes_accept(const TopKJob& job);
template <typename K>
void select_by_lanes(const TopKJob& job, bool screens);

/// There are two ways to get the top k in the order of their indices. A "cut" finds the k-th best
/// element and then reads the row again to collect the rest. For a small k, it is quicker to run
/// the sorted top-k and then sort its results by index.
inline bool is_sorting_twice_quicker(std::int64_t k, std::int64_t length) {
  constexpr std::int64_t kAlwaysFew = 8;
  constexpr std::int64_t kElementsForEachPlace = 512;
  return k <= kAlwaysFew + length / kElementsForEachPlace;
}
void run_then_order_by_index(const core::TopKPlan& sorted);

/// Corrects the results of a job with a `where` mask. Call it after select_by_rows() or
/// select_by_lanes().
void fix_masked_ties(const TopKJob& job);

}  // namespace argpeak::cpu
