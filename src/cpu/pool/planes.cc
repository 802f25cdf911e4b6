// The planes method of pooling, for many small planes. A plane is the spatial data of one sample
// and one channel. Each lane (element) of a SIMD vector works on a different plane. To arrange
// that, as many planes as there are lanes are transposed, so that they are interleaved like the
// channels of a channels-last tensor. They are pooled as such channels, and the results are
// transposed back. The vectors are then full even if rows are short or windows are uneven.
//
// A tile is a block of neighbouring windows that one thread pools at a time.
#include <cassert>

#include "cpu/pool/tile/runner.h"
#include "cpu/simd/transposes.h"

namespace argpeak::cpu {
namespace {

/// The limits of a transposed tile's size, in vectors. A tile of the largest size still fits the
/// second-level cache. One of the smallest size is enough work to outweigh the cost of setting it
/// up.
constexpr std::int64_t kLargestTile = 4096;
constexpr std::int64_t kSmallestTile = 256;
/// A tile has this many vectors, unless it needs more to hold the rows of kSpansInTile windows.
constexpr std::int64_t kUsualTile = kLargestTile / 4;
/// Neighbouring tiles both transpose the rows that their windows share. To keep that a small part
/// of the work, a tile is made this many windows tall if there is room.
constexpr std::int64_t kSpansInTile = 4;

/// Returns the outermost spatial axis that is longer than 1. Planes are cut into tiles along that
/// axis only, so that a tile's part of a dense plane is one run of memory.
std::size_t outermost(const PoolJob& job) {
  return job.axes[kZ].length > 1 ? kZ : job.axes[kY].length > 1 ? kY : kX;
}

/// Returns the size of a slice, which is the part of a plane at one coordinate of the outermost()
/// axis, such as one row of an image. Each inner axis counts with its number of elements or its
/// number of windows, whichever is larger.
std::int64_t slice_of(const PoolJob& job) {
  std::int64_t elements = 1;
  for (std::size_t i = outermost(job) + 1; i < job.axes.size(); ++i)
    elements *= std::max(job.axes[i].length, job.axes[i].outputs);
  return elements;
}

TileShape tile_shape_for(const PoolJob& job) {
  TileShape tile_shape(job, job.axes, false, job.lanes());
  const std::size_t cut = outermost(job);
  const core::SpatialAxis& axis = job.axes[cut];
  for (std::size_t i = 0; i < job.axes.size(); ++i)
    tile_shape.size.sides[i] = job.windows[i].size();
  const std::int64_t slices =
      std::max(kUsualTile / slice_of(job),
               std::min(kSpansInTile * axis.span(), kLargestTile / slice_of(job)));
  if (slices < axis.length)
    tile_shape.size.sides[cut] =
        core::even_piece(job.windows[cut].size(), (slices - axis.span()) / axis.stride + 1);
  // The kernel keeps each winner's index, counted from the tile's start, in a lane. So a lane must
  // be wide enough for the largest such index, plus one more value that means "no winner".
  const std::int64_t spanned =
      std::min((tile_shape.size.sides[cut] - 1) * axis.stride + axis.span(), axis.length);
  if (tile_shape.with_indices)
    tile_shape.widen_for(job.counts_taps ? tile_shape.window_span() + 1
                                         : static_cast<double>(spanned) *
                                               static_cast<double>(axis.origin_weight));
  tile_shape.plane_weight = 0;
  tile_shape.size.channels = tile_shape.lanes();
  tile_shape.size.planes =
      tile_shape.lanes() * core::divide_up(kSmallestTile, spanned * slice_of(job));
  return tile_shape;
}

class PlaneRunner {
 public:
  PlaneRunner(const PoolJob& job, const TileShape& tile_shape)
      : tiles_(job, tile_shape), transposes_(transposes(job.target, tile_shape.width)) {}

  void operator()(const Box& box) {
    const PoolJob& job = tiles_.job;
    const std::int64_t lanes = tiles_.tile_shape.lanes();
    Spatial<Range> reach = reach_of(job.axes, box.ranges);
    // Extend the range to the ends of the rows, even if no window covers the last elements. Whole
    // rows form one run of memory, so transposing the extra elements is cheaper than skipping them.
    for (std::size_t i = outermost(job) + 1; i < reach.size(); ++i)
      reach[i].end = job.axes[i].length;
    const core::Offsets corner = at_corner(job, box, reach);
    const Box turned{box.first, box.ranges, lanes, core::divide_up(box.planes, lanes)};
    const Sides pooled = sides_of(turned, box.ranges);
    const TileAreas areas{
        load(Area::in(job, job.loops, 0, corner), sides_of(box, reach), sides_of(turned, reach)),
        in_lanes(1, pooled), job.index_width() != 0 ? in_lanes(2, pooled) : Area{}};
    tiles_.run(turned, areas, 0);
    store(areas.values, Area::in(job, job.loops, 1, corner), sides_of(box, box.ranges),
          Conversion::top_bits, 0);
    if (job.index_width() != 0)
      store(areas.indices, Area::in(job, job.loops, 2, corner), sides_of(box, box.ranges),
            Conversion::index, corner.ordinal);
  }

 private:
  /// The transposition kernel reads at least this many bytes of each plane, even if the plane is
  /// shorter, so buffers need room for that.
  static constexpr std::int64_t kLeastRead = 16;

  Area in_lanes(std::size_t buffer, const Sides& sides) {
    const std::int64_t width = tiles_.tile_shape.width;
    return Area::dense(
        lanes_[buffer].at_least(volume_of(sides) * width + kLeastRead * kMaxVectorBytes), sides,
        width);
  }

  bool are_whole_runs(const Area& area, const Sides& sides) const {
    return area.is_dense(sides, 4) && area.width == tiles_.tile_shape.width &&
           sides[kPlanes] % tiles_.tile_shape.lanes() == 0;
  }

  Area load(Area planes, const Sides& sides, const Sides& turned) {
    const std::int64_t length = volume_of(sides) / sides[kPlanes];
    const std::int64_t width = tiles_.tile_shape.width;
    if (!tiles_.needs_no_conversion() || !are_whole_runs(planes, sides) ||
        length * width < kLeastRead)
      planes = tiles_.stage(planes, sides, {0, volume_of(turned) * width + kLeastRead});
    const Area vectors = in_lanes(0, turned);
    for (std::int64_t i = 0; i < turned[kPlanes]; ++i) {
      transposes_.into_lanes(planes.data + i * turned[kChannels] * planes.steps[kPlanes],
                             planes.steps[kPlanes], length,
                             vectors.data + i * vectors.steps[kPlanes]);
    }
    return vectors;
  }

  void store(const Area& vectors, const Area& output, const Sides& sides, Conversion conversion,
             std::int64_t origin) {
    const std::int64_t lanes = tiles_.tile_shape.lanes();
    const std::int64_t length = volume_of(sides) / sides[kPlanes];
    const std::int64_t groups = core::divide_up(sides[kPlanes], lanes);
    const std::int64_t weight =
        conversion == Conversion::index ? tiles_.job.loops.others[0].step.ordinal : 0;
    const bool is_direct = are_whole_runs(output, sides) && origin == 0 && weight == 0;
    const Area planes = is_direct ? output
                                  : Area::dense(lanes_[0].at_least(groups * vectors.steps[kPlanes]),
                                                sides, vectors.width);
    for (std::int64_t i = 0; i < groups; ++i)
      transposes_.out_of_lanes(vectors.data + i * vectors.steps[kPlanes], length,
                               planes.data + i * lanes * planes.steps[kPlanes],
                               planes.steps[kPlanes]);
    if (!is_direct) copy_area(tiles_.job.target, planes, output, sides, conversion, origin, weight);
  }

  TileRunner tiles_;
  Transposes transposes_;
  /// Scratch memory for the transposed input, values and indices.
  std::array<GrowingScratch, 3> lanes_;
};

}  // namespace

bool planes_accept(const PoolJob& job) {
  if (job.loops.channels.length > 1 || !TileShape::is_worthwhile(job)) return false;
  const core::SpatialAxis& axis = job.axes[outermost(job)];
  return slice_of(job) <= kLargestTile / std::min(axis.span(), axis.length);
}

void pool_planes(const PoolJob& job) {
  assert(planes_accept(job));
  run_tiles<PlaneRunner>(job, tile_shape_for(job));
}

}  // namespace argpeak::cpu
