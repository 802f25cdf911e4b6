// One result from one run of elements, where a schedule would be much of the time: if the run is
// short, or if the call comes after other work, with none of this code in the cache.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/reduce_plan.h"

namespace argpeak::cpu {

/// The scalar loop takes about as long for this many elements as a schedule and a vector kernel.
inline constexpr std::int64_t kSmallLength = 128;

struct SmallVector {
  const std::byte* data;
  /// From 1 to kSmallLength.
  std::int64_t length;
  std::int64_t stride;
};

/// Returns the winner's index. Unless `value` is null, writes the value that goes with an index, or
/// if `is_alone` the one that does not.
std::int64_t pick_small(const SmallVector& vector, const core::KeyRule& rule, Ties ties,
                        std::byte* value, bool is_alone);

/// The index of the first winner under one rule or under it and its opposite, among adjacent
/// elements that fill kMaxVectorBytes, on this thread. The rules propagate NaN. Unless null,
/// `truths` is a mask of adjacent bools for one rule; the index is then -1 if a masked value won,
/// which only a whole reduction can fix.
std::array<std::int64_t, 2> find_in_row(const std::byte* data, std::int64_t length,
                                        std::span<const core::KeyRule* const> rules,
                                        const std::byte* truths);

/// Returns false, and does nothing, if the reduction is not of that kind.
bool reduce_small(const core::ReducePlan& plan);

}  // namespace argpeak::cpu
