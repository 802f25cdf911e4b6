// Converts the parts of a plan, which describes an operation as loops over memory, into the structs
// that the GPU kernels take as arguments. kernels/parameters.h defines those structs.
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
/// Returns the settings by which a kernel writes a winning element: its value to the first output
/// and, if there is a second output, its ordinal (its number in the plan's loops) there as the
/// index. With `gives_winners`, a NaN that wins is written with its own bits instead of as the
/// standard NaN, unless the rule omits NaNs.
Reporting reporting_of(const core::KeyRule& rule, const core::Buffers& buffers, bool gives_winners);

GpuMask mask_of(const core::Buffers& buffers, const core::Offsets& origin,
                const core::Loops& loops);

/// Lists the buffers that every kernel takes. An empty input has no memory, and is never read, so
/// the first output is passed in its place.
inline Handles handles_of(const core::Buffers& buffers, void* scratch = nullptr,
                          void* bounds = nullptr) {
  void* const first = buffers.outputs[0].handle;
  return {buffers.input.handle != nullptr ? buffers.input.handle : first,
          first,
          buffers.outputs[buffers.output_count() - 1].handle,
          scratch,
          buffers.mask.handle,
          bounds};
}

}  // namespace argpeak::gpu
