// Shortcuts for reducing a single "run" (a 1-D sequence of evenly spaced elements) to one result.
// They skip the schedule that other reductions build (schedule.h). Building it would take much of
// the call's time if the run is short, or if other work has pushed the scheduling code out of the
// cache.
//
// The "winner" is the element that the reduction picks. A KeyRule gives each element an integer
// "key", and the largest key wins (core/key.h).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/reduce_plan.h"

namespace argpeak::cpu {

/// The longest run that is reduced by a plain scalar loop. At about this length, the loop takes as
/// long as building a schedule and calling a vector kernel.
inline constexpr std::int64_t kSmallLength = 128;

struct SmallVector {
  const std::byte* data;
  /// From 1 to kSmallLength.
  std::int64_t length;
  std::int64_t stride;
};

/// Returns the winner's index, or -1 if the rule omits NaNs and every element is a NaN. Unless
/// `value` is null, the winning value is written there.
///
/// Set `is_alone` if the user asked for the value without an index. The value is then decoded from
/// the best key, so any NaN comes out as the standard NaN. Otherwise the value is read from the
/// winning element, and keeps that element's NaN payload or sign of zero.
std::int64_t pick_small(const SmallVector& vector, const core::KeyRule& rule, Ties ties,
                        std::byte* value, bool is_alone);

/// Finds the index of the first winner in a row of adjacent elements, on the calling thread. The
/// row must be at least kMaxVectorBytes long. `rules` is one rule, or two opposite rules such as
/// min and max, and the result has an index for each. The rules must let a NaN win.
///
/// With one rule, `truths` may point to a `where` mask of adjacent bools. The kernel treats an
/// element that the mask hides as the worst value, such as -inf, so a hidden element can still win
/// a tie. If one does, the result is -1 and the caller must run the general reduction.
std::array<std::int64_t, 2> find_in_row(const std::byte* data, std::int64_t length,
                                        std::span<const core::KeyRule* const> rules,
                                        const std::byte* truths);

/// Runs the plan if it reduces one run of at most kSmallLength elements to one result. Otherwise it
/// does nothing and returns false.
bool reduce_small(const core::ReducePlan& plan);

}  // namespace argpeak::cpu
