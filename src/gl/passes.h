// Runs reductions and pooling on OpenGL ES. Each operation is a series of passes, where a pass is
// one draw with a fragment shader. The first pass reads the input. If a result has too many
// elements for one fragment, further passes merge the partial results. A last pass for each output,
// pack(), writes the results with that output's type and strides.
#pragma once

#include "core/pool_plan.h"
#include "core/reduce_plan.h"
#include "gl/renderer.h"

namespace argpeak::gl {

void reduce(Renderer& renderer, const core::ReducePlan& plan);
void pool(Renderer& renderer, core::PoolPlan plan);

/// Copies `results`, which has one result in each texel, into the output `out`. `loops` run over
/// all the output's elements, and `numbers` is the range of their iterations that `results` holds.
/// The loops start `origin` bytes from the first element of `out`. `which` is the output's number,
/// 0 or 1, so a loop's step in bytes through `out` is step.output[which].
void pack(Renderer& renderer, const Texels& results, core::Range numbers, const core::Loops& loops,
          std::size_t which, std::int64_t origin, const core::Buffer& out);

}  // namespace argpeak::gl
