// The method of pooling in which the lanes of a vector hold neighbouring windows of one row, with
// their channels if there are a few. Each tap of those windows is then one load, shifted along the
// row. At stride 2 the load takes every second element. At other strides a window is pooled at
// every position, and the results at the real windows' starts are picked out. tile/ does the work.
#include <cassert>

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

void pool_rows(const PoolJob& job) {
  assert(rows_accept(job));
  run_tiles(job, tile_shape_for(job));
}

}  // namespace argpeak::cpu
