// Operations as passes: one reads the input, some may merge its parts, and one packs each output.
#pragma once

#include "core/loops.h"
#include "core/pooling.h"
#include "core/reduction.h"
#include "gl/renderer.h"

namespace argpeak::gl {

void reduce(Renderer& renderer, const core::Reduction& reduction, core::Outputs outputs);
void pool(Renderer& renderer, const core::Pooling& pooling, core::Outputs outputs);

/// Writes `results`, one a texel, to their places in `out`. They are the iterations `numbers` of
/// `loops`, which start `origin` bytes from out's first element and step by their output[which].
void pack(Renderer& renderer, const Texels& results, core::Range numbers, const core::Loops& loops,
          std::size_t which, std::int64_t origin, const MutableView& out);

}  // namespace argpeak::gl
