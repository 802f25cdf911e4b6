// A short vector reduced to one result, where a schedule would take longer than the work.
#pragma once

#include <cstddef>
#include <cstdint>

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

/// Returns false, and does nothing, if the reduction is not of that kind.
bool reduce_small(const core::ReducePlan& plan);

}  // namespace argpeak::cpu
