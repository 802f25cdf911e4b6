// How a job is cut into tiles, and each tile into passes.
#pragma once

#include <cstdint>

#include "cpu/pool/job.h"

namespace argpeak::cpu {

struct TileShape {
  /// With `joins_pixels`, a vector runs across the pixels of a row; else it has the channels of
  /// one. `pixel` is their number in the tile.
  TileShape(const PoolJob& job, const Spatial<core::SpatialAxis>& own_axes, bool joins_pixels,
            std::int64_t pixel);

  /// Whether tiles cost about as much time and memory as the job is worth.
  static bool is_worthwhile(const PoolJob& job);

  /// Whether an axis is folded in ever longer runs, which takes log(kernel) passes, or tap by tap.
  bool doubles(std::size_t axis, std::int64_t kernel, std::int64_t stride) const;
  /// Widens the lanes until they hold this position.
  void widen_for(double position);
  /// The largest position within a window.
  double window_span() const;
  std::int64_t lanes() const { return vector_lanes(target, width); }

  Spatial<core::SpatialAxis> axes;
  Target target;
  bool is_along_rows;
  bool prefers_last;
  bool with_indices;
  /// What a step along each adds to an index.
  std::int64_t channel_weight;
  std::int64_t plane_weight;
  /// Of a lane. A narrower element stands in its top bits.
  std::int64_t width;
  /// The axes inside this one are folded in an earlier pass.
  Spatial<bool> starts_pass{};
  BoxSize size{};

 private:
  void choose_passes(const PoolJob& job, std::int64_t pixel);
  void choose_size(const PoolJob& job, std::int64_t pixel);
};

}  // namespace argpeak::cpu
