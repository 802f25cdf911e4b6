// Pools tiles on one thread. A runner owns the scratch memory, and caches the list of passes for
// each shape of tile. It copies a tile's input or results through scratch memory only if the kernel
// cannot use them where they lie.
#pragma once

#include <array>

#include "cpu/keys/float_shortcut.h"
#include "cpu/pool/tile/pass_list.h"

namespace argpeak::cpu {

class TileRunner {
 public:
  TileRunner(const PoolJob& job, const TileShape& tile_shape, bool tries_floats = true);

  /// Pools a box of windows from the job's input into the job's outputs.
  void operator()(const Box& box);

  /// Pools a box from the job's input into the given areas, whose values must be as wide as the
  /// lanes.
  void run_from_input(const Box& box, const Area& input, const Area& values, const Area& indices,
                      std::int64_t origin);

  /// Pools a box that the caller has staged. `areas.from` must include all the memory that the
  /// passes read.
  void run(const Box& box, const TileAreas& areas, std::int64_t origin);

  /// Copies a box of elements into scratch memory, and widens them to the lanes' width. The bytes
  /// in `reads`, counted from the copy's start, can then be read safely.
  Area stage(const Area& input, const Sides& sides, Range reads);
  /// Whether the kernel can load the input's elements as they are, without widening or normalising
  /// them.
  bool needs_no_conversion() const {
    return tile_shape.width == job.input.width && job.input.dtype != DType::boolean;
  }

  /// Each thread has copies of these. The originals lie on the calling thread's stack, in cache
  /// lines which that thread keeps writing to.
  const PoolJob job;
  const TileShape tile_shape;

 private:
  const PassList& pass_list(const Box& box, const TileAreas& areas, bool is_staged);
  void execute(const PassList& pass_list, const TileAreas& areas, std::int64_t origin,
               bool is_staged);
  /// Whether the elements that one vector covers are adjacent in this area.
  bool has_runs(const Area& area, const Sides& sides) const {
    return area.is_dense(sides, tile_shape.is_along_rows ? 2 : 1);
  }

  core::KeyRule rule_;
  FloatShortcut shortcut_;
  /// The kernels, indexed by [compares as floats][reads scratch memory][takes evens].
  std::array<std::array<std::array<FoldKernel, 2>, 2>, 2> kernels_{};
  std::array<std::int64_t, 3> ahead_{};
  bool has_exact_keys_in_scratch_ = false;
  ByShape<PassList> pass_lists_;
  GrowingScratch scratch_;
  std::int64_t winner_bytes_ = 0;
  GrowingScratch staged_input_;
  std::array<GrowingScratch, 2> staged_outputs_;
};

/// Runs every tile, with a `Runner` for each thread.
template <typename Runner = TileRunner>
void run_tiles(const PoolJob& job, const TileShape& tile_shape) {
  // A tap takes about as long as reading half of its bytes.
  const double work =
      std::min(job.window_elements(), 16.0) * static_cast<double>(tile_shape.width) / 2;
  Boxes(job.origin, job.loops, job.windows, tile_shape.size).share_among(job.workers(work), [&] {
    return Runner(job, tile_shape);
  });
}

}  // namespace argpeak::cpu
