// Shortcuts for reducing a single run of elements to one result. They skip the schedule that other
// reductions build (schedule.h), which would take much of the time if the run is short, or if other
// work has pushed the scheduling code out of the cache.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/reduce_plan.h"

namespace argpeak::cpu {

/// The longest run for the scalar loop. At about this length, it takes as long as building a
/// schedule and calling a vector kernel.
inline constexpr std::int64_t kSmallLength = 128;

struct SmallVector {
  const std::byte* data;
  /// From 1 to kSmallLength.
  std::int64_t length;
  std::int64_t stride;
};

/// Returns the winner's index, or -1 if all elements are NaNs that are omitted. Unless `value` is
/// null, it also writes the winning value there. Set `is_alone` if the caller returns no index: the
/// value is then decoded from the best key, rather than read from the winning element.
std::int64_t pick_small(const SmallVector& vector, const core::KeyRule& rule, Ties ties,
                        std::byte* value, bool is_alone);

/// Finds the index of the first winner in a row of adjacent elements, on the calling thread. The
/// row must be at least kMaxVectorBytes long. `rules` is one rule, or a rule and its opposite, and
/// they must propagate NaN.
///
/// With one rule, `truths` may point to a `where` mask of adjacent bools. If a hidden element comes
/// out as the winner, the index is -1 and the caller must run the general reduction.
std::array<std::int64_t, 2> find_in_row(const std::byte* data, std::int64_t length,
                                        std::span<const core::KeyRule* const> rules,
                                        const std::byte* truths);

/// Runs the plan if it reduces one run of at most kSmallLength elements to one result. Otherwise it
/// does nothing and returns false.
bool reduce_small(const core::ReducePlan& plan);

}  // namespace argpeak::cpu
