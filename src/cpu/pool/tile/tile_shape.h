// A TileShape says how a pooling job is cut up and run. It gives the size of a tile, which is a
// block of windows that one thread pools at a time, and the width of a SIMD vector's lanes
// (elements). It also says which axes get a pass of their own: a 5 x 5 window, for example, can be
// pooled in one pass of 25 taps, or in a pass of 5 across and a pass of 5 down.
//
// A tap is one element of a window. A pixel is all the channels at one spatial point. A position is
// the part of the best element's index that the kernel keeps in a lane, so it must fit the lane's
// width.
#pragma once

#include <cstdint>

#include "cpu/pool/job.h"

namespace argpeak::cpu {

struct TileShape {
  /// If `joins_pixels` is true, a vector holds several neighbouring pixels of a row. If it is
  /// false, a vector holds channels of a single pixel. `pixel` is the number of channels in a
  /// pixel.
  TileShape(const PoolJob& job, const Spatial<core::SpatialAxis>& own_axes, bool joins_pixels,
            std::int64_t pixel);

  /// Whether the job should be pooled in tiles at all. It should not if a tile would consist mostly
  /// of padding, or of elements that dilated windows skip.
  static bool is_worthwhile(const PoolJob& job);

  /// Whether an axis is pooled by doubling rather than tap by tap. Doubling takes about log(kernel)
  /// passes. Each pass finds the best of every run of elements that is a few times as long as the
  /// previous pass's runs, such as 4, then 16, then 64.
  bool doubles(std::size_t axis, std::int64_t kernel, std::int64_t stride) const;
  /// Widens the lanes until they can hold this position as an unsigned integer.
  void widen_for(double position);
  /// Returns the difference between the indices of a window's last tap and its first.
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
  /// For each axis (depth, height, width), whether it starts a new pass. If the entry for height is
  /// set, for example, the width is pooled first, and a later pass pools those results by height.
  Spatial<bool> starts_pass{};
  BoxSize size{};

 private:
  void choose_passes(const PoolJob& job, std::int64_t pixel);
  void choose_size(const PoolJob& job, std::int64_t pixel);
};

}  // namespace argpeak::cpu
