// The CPU back end's most_likely, log_probabilities and sample.
#pragma once

#include <cstdint>
#include <optional>

#include "core/softmax_plan.h"

namespace argpeak::cpu {

enum class LikelyMethod : std::uint8_t {
  rows,   ///< Lanes run along one set.
  lanes,  ///< Neighbouring sets together, one in each lane.
};

void run(const core::LikelyPlan& plan);
/// If the plan checks, it throws ValueError, before it writes anything, for a set from which
/// nothing can be drawn.
void run(const core::SamplePlan& plan);

/// For tests: a method to use wherever it accepts the job.
void force_likely_method(std::optional<LikelyMethod> method);

}  // namespace argpeak::cpu
