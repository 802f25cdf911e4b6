// Lanes are channels. Each window is clipped to the input, and read where it lies.
#include "cpu/pool/tile/runner.h"

namespace argpeak::cpu {

bool channels_accept(const PoolJob& job) { return TileShape::is_worthwhile(job); }

void pool_channels(const PoolJob& job) {
  run_tiles(job, TileShape(job, job.axes, false, job.loops.channels.length));
}

}  // namespace argpeak::cpu
