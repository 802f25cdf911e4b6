// The method of pooling for channels-last input, with one channel in each lane of a vector. Each
// window is cut down to its part inside the input, so padding is never read. tile/ does the work.
#include <cassert>

#include "cpu/pool/tile/runner.h"

namespace argpeak::cpu {

bool channels_accept(const PoolJob& job) { return TileShape::is_worthwhile(job); }

void pool_channels(const PoolJob& job) {
  assert(channels_accept(job));
  run_tiles(job, TileShape(job, job.axes, false, job.loops.channels.length));
}

}  // namespace argpeak::cpu
