// Operations as passes: one reads the input, some may merge its parts, and one packs each output.
#pragma once

#include "core/pool_plan.h"
#include "core/reduce_plan.h"
#include "gl/renderer.h"

namespace argpeak::gl {

void reduce(Renderer& renderer, const core::ReducePlan& plan);
void pool(Renderer& renderer, core::PoolPlan plan);

/// Writes `results`, one a texel, to their places in `out`. They are the iterations `numbers` of
/// `loops`, which start `origin` bytes from out's first element and step by their output[which].
void pack(Renderer& renderer, const Texels& results, core::Range numbers, const core::Loops& loops,
          std::size_t which, std::int64_t origin, const core::Buffer& out);

}  // namespace argpeak::gl
