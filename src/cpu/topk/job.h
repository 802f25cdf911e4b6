// Declares the CPU's methods for top-k, and the job that they work from. A job is a number of
// "rows", which are the input's 1-D slices along the chosen axis, and each row gives k results.
// Elements are compared by their "keys", which are integers that are largest for the best element
// (core/key.h).
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/select_plan.h"
#include "cpu/keys/writer.h"

namespace argpeak::cpu {

/// Sorting and writing one result takes about as long as reading this many bytes. The number of
/// threads for a job is chosen from its size in bytes, and this converts results to that unit.
inline constexpr double kBytesPerResult = 256;

/// A top-k plan, with what the methods derive from it.
///
/// A "position" counts a row's elements in the order of memory, which is the reverse of the indices
/// if the axis has a negative stride. `first_wins` is true if the lower position wins a tie. The
/// list of candidates (Shortlist in keys/shortlist.h) always prefers the lower number in a tie, so
/// it is given the position if `first_wins`, and ~position otherwise.
struct TopKJob : core::TopKPlan {
  /// Writes results.length values and indices from their `keys` and `positions`. `first` has the
  /// offsets of the first result and of its row, and results.step leads to the next result. So
  /// results.step.input is 0 if all the results come from one row, and is the distance between rows
  /// if each comes from a different row.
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

/// select_by_lanes() processes neighbouring rows together, one in each slot ("lane") of a SIMD
/// vector. It may be called only if lanes_accept() is true. With `screens`, it first finds a
/// threshold that each row's top k must reach, and drops the elements below that threshold.
bool lanes_accept(const TopKJob& job);
template <typename K>
void select_by_lanes(const TopKJob& job, bool screens);

/// Chooses between two ways to get the top k of a row of `length` elements in the order of their
/// indices. One, called a "cut", finds the k-th best element and then reads the row again to
/// collect the better ones. The other runs the usual top-k, which sorts by value, and then sorts
/// those k results by index. This returns true if the second way is quicker, which it is for a
/// small k.
inline bool is_sorting_twice_quicker(std::int64_t k, std::int64_t length) {
  constexpr std::int64_t kAlwaysFew = 8;
  constexpr std::int64_t kElementsForEachPlace = 512;
  return k <= kAlwaysFew + length / kElementsForEachPlace;
}
void run_then_order_by_index(const core::TopKPlan& sorted);

/// Corrects the results of a job with a `where` mask. The methods treat an element that the mask
/// hides as the worst value, such as -inf, so a hidden element can get into the results by a tie or
/// for lack of others. Call this after select_by_rows() or select_by_lanes().
void fix_masked_ties(const TopKJob& job);

}  // namespace argpeak::cpu
