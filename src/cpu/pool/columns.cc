// The columns method of pooling, for tall windows that barely overlap. It has two steps. First,
// vectors pool downwards only, which leaves the best element (the winner) of each column of a
// window. Then scalar code finds the best of each window's column winners. The scalar step is a
// small share of the work, and copes with windows of uneven widths.
//
// A box (boxes.h) is a block of neighbouring windows that one thread pools at a time, and a
// TileShape (tile/tile_shape.h) gives its size.
#include <cassert>
#include <limits>

#include "cpu/pool/tile/runner.h"

namespace argpeak::cpu {
namespace {

class ColumnRunner {
 public:
  /// `tile_shape` describes the job's real windows, and the largest box that operator() will get.
  ColumnRunner(const PoolJob& job, const TileShape& tile_shape)
      : tiles_(job, downwards(tile_shape)) {}

  void operator()(const Box& box) {
    const PoolJob& job = tiles_.job;
    const Spatial<Range> reach = reach_of(job.axes, box.ranges);
    const core::Offsets corner = at_corner(job, box, reach);
    Box columns = box;
    columns.ranges[kX] = reach[kX];
    const Sides sides = sides_of(columns, columns.ranges);
    const std::int64_t width = tiles_.tile_shape.width;
    const Area values = Area::dense(values_.at_least(volume_of(sides) * width), sides, width);
    const Area indices = job.index_width() == 0
                             ? Area{}
                             : Area::dense(indices_.at_least(volume_of(sides) * 8), sides, 8);
    tiles_.run_from_input(columns, Area::in(job, job.loops, 0, corner), values, indices, 0);
    const std::int64_t origin = corner.ordinal - reach[kX].begin * job.axes[kX].origin_weight;
    core::with_width(job.input.width, [&](auto zero) {
      fold_across<decltype(zero)>(box, reach[kX].begin, origin, values, indices);
    });
  }

 private:
  /// Returns the shape for the first step, whose windows are as tall as the job's but one column
  /// wide.
  static TileShape downwards(TileShape tile_shape) {
    const std::int64_t length = tile_shape.axes[kX].length;
    tile_shape.axes[kX] = {{length, length}};
    tile_shape.is_along_rows = true;
    tile_shape.starts_pass = {};
    tile_shape.channel_weight = 0;
    return tile_shape;
  }

  /// The second step: finds the best of each window's column winners, and stores it in the job's
  /// outputs. The column winners may lie in different rows, so the leftmost of two equal ones need
  /// not come first in C (row-major) order. Ties are therefore broken by comparing indices.
  template <typename T>
  void fold_across(const Box& box, std::int64_t first_column, std::int64_t origin,
                   const Area& values, const Area& indices) const {
    const PoolJob& job = tiles_.job;
    const core::SpatialAxis& x = job.axes[kX];
    const core::ScalarKey<T> key(*job.key);
    const core::KeyKind kind = job.key->kind;
    const std::int64_t direction = job.ties == Ties::last ? -1 : 1;
    const std::int64_t step = x.dilation * box.channels;
    const std::byte* elements = values.data + (values.width - job.input.width);
    const std::int64_t row_length = values.steps[kY] / values.width;
    for (std::int64_t window = box.ranges[kX].begin; window < box.ranges[kX].end; ++window) {
      const core::Taps taps = x.taps(window);
      std::int64_t row = (taps.origin + taps.begin * x.dilation - first_column) * box.channels;
      for_each_point(
          {{{0, box.planes}, box.ranges[kZ], box.ranges[kY]}},
          [&](const Spatial<std::int64_t>& point) {
            core::Offsets at = at_window(job, box.first, {point[1], point[2], window});
            at.add(job.loops.others[0].step, point[0]);
            for (std::int64_t channel = 0; channel < box.channels;
                 ++channel, at.add(job.loops.channels.step, 1)) {
              T best = std::numeric_limits<T>::min();
              std::int64_t least = INT64_MAX;
              std::int64_t winner = row + channel;
              for (std::int64_t t = 0, slot = winner; t < taps.count(); ++t, slot += step) {
                const T candidate = key.encode(kind, core::load<T>(elements + slot * values.width));
                const std::int64_t ordinal =
                    indices.data == nullptr
                        ? 0
                        : direction * (core::load<std::int64_t>(indices.data + slot * 8) +
                                       t * x.tap_step());
                const bool wins = (candidate > best) | ((candidate == best) & (ordinal < least));
                winner = wins ? slot : winner;
                least = wins ? ordinal : least;
                best = std::max(best, candidate);
              }
              core::store(job.outputs[0].data() + at.output[0],
                          core::load<T>(elements + winner * values.width));
              if (indices.data == nullptr) continue;
              const std::int64_t index = origin + channel * job.loops.channels.step.ordinal +
                                         x.index_of(taps, taps.begin) + direction * least;
              core::store_index(job.outputs[1].data() + at.output[1], job.index_width(),
                                key.is_omitted(best) ? -1 : index);
            }
            row += row_length;
          });
    }
  }

  TileRunner tiles_;
  GrowingScratch values_;
  GrowingScratch indices_;
};

}  // namespace

bool columns_accept(const PoolJob& job) {
  return TileShape::is_worthwhile(job) && (job.index_width() != 0 || !job.key->zeros_tie);
}

void pool_columns(const PoolJob& job) {
  assert(columns_accept(job));
  run_tiles<ColumnRunner>(job, TileShape(job, job.axes, false, job.loops.channels.length));
}

}  // namespace argpeak::cpu
