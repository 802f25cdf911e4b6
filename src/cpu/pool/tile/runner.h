// A TileRunner pools tiles on one thread. A tile is a block of neighbouring windows, which a Box
// describes. The runner owns the thread's scratch memory, and caches the list of passes
// (pass_list.h) for each shape of tile.
//
// The kernel loads and stores whole SIMD vectors, whose elements are called lanes. If a tile's
// input or results have gaps, or a different element size from the lanes, the runner copies them
// through dense scratch memory. Making such a copy is called staging.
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

  /// Pools a box from the job's input into the areas `values` and `indices`, rather than into the
  /// job's outputs. An element of `values` must be as wide as a lane. `origin` is added to every
  /// index.
  void run_from_input(const Box& box, const Area& input, const Area& values, const Area& indices,
                      std::int64_t origin);

  /// Pools a box whose input the caller has already copied to `areas.from`. The kernel's vector
  /// loads can reach outside the box, and the caller must ensure that all that memory is readable.
  void run(const Box& box, const TileAreas& areas, std::int64_t origin);

  /// Copies a box of elements into scratch memory, widens each to the size of a lane, and returns
  /// where the copy lies. `reads` is a range of byte offsets from the copy's start, which may
  /// extend before and after the copy. Enough memory is reserved to make that whole range readable.
  Area stage(const Area& input, const Sides& sides, Range reads);
  /// Whether the kernel can load the input's elements as they are. It cannot if they are narrower
  /// than a lane, or are bools, whose nonzero bytes must first be turned into 1.
  bool needs_no_conversion() const {
    return tile_shape.width == job.input.width && job.input.dtype != DType::boolean;
  }

  /// These are copies rather than references. The originals lie on the calling thread's stack, in
  /// cache lines which that thread keeps writing to, so other cores would keep missing the cache
  /// when they read them.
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
  /// The kernels (fold.h). The three indices say whether a kernel compares with float instructions,
  /// whether it reads scratch memory rather than the input, and whether it loads every second
  /// element (Fold::takes_evens).
  std::array<std::array<std::array<FoldKernel, 2>, 2>, 2> kernels_{};
  std::array<std::int64_t, 3> ahead_{};
  bool has_exact_keys_in_scratch_ = false;
  ByShape<PassList> pass_lists_;
  GrowingScratch scratch_;
  std::int64_t winner_bytes_ = 0;
  GrowingScratch staged_input_;
  std::array<GrowingScratch, 2> staged_outputs_;
};

/// Pools all the job's tiles. They are shared among threads, and each thread makes its own
/// `Runner`.
template <typename Runner = TileRunner>
void run_tiles(const PoolJob& job, const TileShape& tile_shape) {
  // Estimate the time for one window, as the bytes that could be read from memory in that time.
  // Comparing one element takes about as long as reading half of its bytes. Large windows are
  // pooled in several passes that share work between windows, so only so many elements are counted.
  constexpr double kMostElementsCounted = 16;
  const double work = std::min(job.window_elements(), kMostElementsCounted) *
                      static_cast<double>(tile_shape.width) / 2;
  Boxes(job.origin, job.loops, job.windows, tile_shape.size).share_among(job.workers(work), [&] {
    return Runner(job, tile_shape);
  });
}

}  // namespace argpeak::cpu
