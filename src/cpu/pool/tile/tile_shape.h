// Decides the size of the tiles into which a pooling is cut, the width of a vector's lanes, and
// which axes are pooled in a pass of their own. A tap is one element of a window, and a position is
// a tap's share of the winner's index.
#pragma once

#include <cstdint>

#include "cpu/pool/job.h"

namespace argpeak::cpu {

struct TileShape {
  /// With `joins_pixels`, a vector runs along a row across several pixels. Without it, a vector
  /// holds channels of one pixel. `pixel` is the number of channels.
  TileShape(const PoolJob& job, const Spatial<core::SpatialAxis>& own_axes, bool joins_pixels,
            std::int64_t pixel);

  /// Whether tiles suit the job. They do not if they would mostly hold padding, or elements that no
  /// window uses.
  static bool is_worthwhile(const PoolJob& job);

  /// Whether an axis is pooled by doubling, in about log(kernel) passes over ever longer runs,
  /// rather than tap by tap.
  bool doubles(std::size_t axis, std::int64_t kernel, std::int64_t stride) const;
  /// Widens the lanes until they can hold this position as an unsigned integer.
  void widen_for(double position);
  /// The largest position within a window.
  double window_span() const;
  std::int64_t lanes() const { return vector_lanes(target, width); }

  Spatial<core::SpatialAxis> axes;
  Target target;
  bool is_along_rows;
  bool prefers_last;
  bool with_indices;
  /// How much an index grows from one channel to the next, and from one plane to the next.
  std::int64_t channel_weight;
  std::int64_t plane_weight;
  /// The width of a lane in bytes. An element that is narrower lies in the lane's top bits.
  std::int64_t width;
  /// Whether a new pass starts with this axis, so that the axes inside it are pooled in an earlier
  /// one.
  Spatial<bool> starts_pass{};
  BoxSize size{};

 private:
  void choose_passes(const PoolJob& job, std::int64_t pixel);
  void choose_size(const PoolJob& job, std::int64_t pixel);
};

}  // namespace argpeak::cpu
