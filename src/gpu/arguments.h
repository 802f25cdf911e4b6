// The core's loops and rules in the kernels' terms.
#pragma once

#include "core/buffers.h"
#include "core/key.h"
#include "core/loops.h"
#include "gpu/launcher.h"

namespace argpeak::gpu {

Divisor divisor_of(std::int64_t value);
GpuOffsets offsets_of(const core::Offsets& offsets);
void set_loops(Grid& grid, const core::Loops& loops);

Encoding encoding_of(const core::KeyRule& rule);
/// For values in the first output and, if there is a second, indices that are ordinals.
Reporting reporting_of(const core::KeyRule& rule, const core::Buffers& buffers, bool gives_winners);

inline Handles handles_of(const core::Buffers& buffers, void* scratch = nullptr) {
  return {buffers.input.handle, buffers.outputs[0].handle,
          buffers.outputs[buffers.output_count() - 1].handle, scratch};
}

}  // namespace argpeak::gpu
