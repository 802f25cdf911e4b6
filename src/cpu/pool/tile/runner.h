// One thread's pooling of tiles.
#pragma once

#include <array>

#include "cpu/keys/float_shortcut.h"
#include "cpu/pool/tile/pass_list.h"

namespace argpeak::cpu {

class TileRunner {
 public:
  TileRunner(const PoolJob& job, const TileShape& tile_shape, bool tries_floats = true);

  /// From the job's input to its outputs, in place wherever their layouts allow.
  void operator()(const Box& box);

  /// From the job's input to outputs that are as wide as the lanes.
  void run_from_input(const Box& box, const Area& input, const Area& values, const Area& indices,
                      std::int64_t origin);

  /// From an area that holds all that the pass list reads.
  void run(const Box& box, const TileAreas& areas, std::int64_t origin);

  /// Copies elements into lanes, with `reads` as room around them.
  Area stage(const Area& input, const Sides& sides, Range reads);
  /// Whether the input's elements can be lanes as they are.
  bool needs_no_conversion() const {
    return tile_shape.width == job.input.width && job.input.dtype != DType::boolean;
  }

  /// Copies, because the originals share cache lines with the calling thread's stack.
  const PoolJob job;
  const TileShape tile_shape;

 private:
  const PassList& pass_list(const Box& box, const TileAreas& areas, bool is_staged);
  void execute(const PassList& pass_list, const TileAreas& areas, std::int64_t origin,
               bool is_staged);
  /// Whether a tile's vectors are whole runs of the area.
  bool has_runs(const Area& area, const Sides& sides) const {
    return area.is_dense(sides, tile_shape.is_along_rows ? 2 : 1);
  }

  core::KeyRule rule_;
  FloatShortcut shortcut_;
  /// For exact keys and for floats; from the input and from scratch memory; adjacent and evens.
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
