// The rows method of pooling. Each lane (element) of a SIMD vector works on one of a row's
// neighbouring windows. If the input has a few interleaved channels, each window takes one lane for
// each channel.
//
// A tap is one position within a window, so a 3 x 3 window has 9 taps. At stride 1, a single load
// fetches the same tap of all the vector's windows, and the next tap is a load one column further
// on. At stride 2 with one channel, two vectors are loaded and every second element is kept. In all
// other cases the method pools a window at every column, as if the stride were 1, and keeps only
// the results of the real windows. This file only sets the method up, and the code in tile/ runs
// it.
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
