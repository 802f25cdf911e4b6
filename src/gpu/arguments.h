// The core's loops in the kernels' terms.
#pragma once

#include "core/loops.h"
#include "gpu/launcher.h"

namespace argpeak::gpu {

/// Moves the loops past the first `most` to the result. The host walks those, a launch each.
core::Loops split_off(core::Loops& loops, std::size_t most);

void set_loops(Grid& grid, const core::Loops& loops);
/// Notes a stride or an offset for the alignment checks.
void note_alignment(Grid& grid, const core::Offsets& offsets);
void set_origin(Grid& grid, const core::Offsets& origin);

/// Adds each buffer's offset.
core::Offsets in_buffers(core::Offsets origin, const core::Buffers& buffers);

}  // namespace argpeak::gpu
