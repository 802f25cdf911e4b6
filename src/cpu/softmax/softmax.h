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
/// If plan.checks is set and some set has nothing to draw from, this throws ValueError before it
/// writes anything.
void run(const core::SamplePlan& plan);

/// For tests: makes later calls use the given method wherever it can do the job.
void force_likely_method(std::optional<LikelyMethod> method);

}  // namespace argpeak::cpu
