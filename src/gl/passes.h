// Operations as passes: one reads the input, some may merge its parts, and one packs each output.
#pragma once

#include "core/pool_plan.h"
#include "core/reduce_plan.h"
#include "gl/renderer.h"

namespace argpeak::gl {

void reduce(Renderer& renderer, const core::ReducePlan& plan);
void pool(Renderer& renderer, core::PoolPlan plan);

/// Copies `results`, which has one result in each texel, to their places in `out`. They belong to
/// the iterations `numbers` of `loops`. Those loops start `origin` bytes from the first element of
/// `out`, and move through it by their step.output[which].
void pack(Renderer& renderer, const Texels& results, core::Range numbers, const core::Loops& loops,
          std::size_t which, std::int64_t origin, const core::Buffer& out);

}  // namespace argpeak::gl
