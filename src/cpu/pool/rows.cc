// Lanes are the windows along a row, with their channels. A tap is a shifted load, of every second
// element at stride 2. At other strides every place is folded, and the windows' starts are picked.
#include "cpu/pool/tile/runner.h"

namespace argpeak::cpu {
namespace {

TileShape tile_shape_for(const PoolJob& job) {
  return {job, job.axes, true, job.loops.channels.length};
}

}  // namespace

bool rows_accept(const PoolJob& job) {
  const std::int64_t pixel = job.loops.channels.length;
  return !job.axes[kX].is_adaptive && TileShape::is_worthwhile(job) &&
         (pixel == 1 || pixel <= tile_shape_for(job).lanes());
}

void pool_rows(const PoolJob& job) { run_tiles(job, tile_shape_for(job)); }

}  // namespace argpeak::cpu
