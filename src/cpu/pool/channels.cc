// The channels method of pooling, for input whose channels are adjacent in memory (channels-last).
// Each lane (element) of a SIMD vector works on one channel of the same window. Each window is cut
// down to its part inside the input, so padding is never read. This file only sets the method up,
// and the code in tile/ runs it.
#include <cassert>

#include "cpu/pool/tile/runner.h"

namespace argpeak::cpu {

bool channels_accept(const PoolJob& job) { return TileShape::is_worthwhile(job); }

void pool_channels(const PoolJob& job) {
  assert(channels_accept(job));
  run_tiles(job, TileShape(job, job.axes, false, job.loops.channels.length));
}

}  // namespace argpeak::cpu
