// The CPU back end's most_likely, log_probabilities and sample. A "set" is the logits of one
// softmax, such as one row of a matrix.
#pragma once

#include <cstdint>
#include <optional>

#include "core/softmax_plan.h"

namespace argpeak::cpu {

/// The two ways in which most_likely and log_probabilities can use vectors.
enum class LikelyMethod : std::uint8_t {
  rows,   ///< One set at a time. A vector holds consecutive logits of that set.
  lanes,  ///< Several sets at a time. A vector holds one logit from each of them.
};

void run(const core::LikelyPlan& plan);
/// Draws an index from each set. Nothing can be drawn from a set that has a NaN or +inf, or has no
/// logit above -inf. Such a set gets the index -1, unless plan.checks is true: the call then throws
/// ValueError before it writes anything.
void run(const core::SamplePlan& plan);

/// For tests: makes later calls use the given method wherever it can do the job.
void force_likely_method(std::optional<LikelyMethod> method);

}  // namespace argpeak::cpu
