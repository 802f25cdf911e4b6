// Cuts a reduction into pieces that suit the kernel, the cache and the threads.
//
// A reduction is a nest of loops, of which the "reduced" ones move among the elements of one
// output. The kernel steps along one reduced loop, and does so for several starting points side by
// side, called "lanes". The "box" is the loops that lead from lane to lane, and a "tile" is the
// outputs that one box covers. A tile's input may be too large for one call of the kernel, so it is
// cut along the reduced loops into "chunks". One call takes one chunk of one tile, which is called
// a "block". A block's lanes may form several evenly spaced groups, called "slabs". If the box
// includes a reduced loop, several lanes belong to the same output, and they are merged at the end.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/odometer.h"
#include "cpu/reduce/choice.h"

namespace argpeak::cpu {

/// A loop that is cut into pieces of `piece` iterations. If there are several pieces, a loop over
/// them is added to Schedule::tiles or Schedule::chunks. The `walk` arguments are the Odometer that
/// counts through that list of loops.
struct Cut {
  /// Gives the number of iterations in the piece that `walk` is at. The last piece may be shorter.
  std::int64_t length_at(const core::Odometer& walk) const {
    return std::min(piece, loop.length - start_at(walk));
  }
  std::int64_t start_at(const core::Odometer& walk) const {
    return piece < loop.length ? walk.counter(place) * piece : 0;
  }

  core::Loop loop{1, {}};
  std::int64_t piece = 1;
  /// Where the loop over the pieces stands in Schedule::tiles or Schedule::chunks. It has a meaning
  /// only if there are several pieces.
  std::size_t place = 0;
};

struct Schedule {
  Schedule(const core::ReducePlan& plan, Target target);

  /// The most lanes that a block has.
  std::int64_t lanes() const { return inner_lanes * outermost.piece; }

  ReduceMethod method;
  bool is_packed;
  bool is_blended;
  Cut steps;

  /// The loops that a full block's lanes span, innermost first. Only the outermost may be cut into
  /// pieces.
  core::Loops box;
  /// The first `lane_loops` loops of the box lead from lane to lane within a slab. Any further
  /// loops lead from slab to slab.
  std::size_t lane_loops = 0;
  Cut outermost;
  std::int64_t inner_lanes = 1;
  std::int64_t lane_stride = 0;
  /// The lanes in each slab, or 0 if the block is not divided into slabs.
  std::int64_t slab_lanes = 0;
  std::int64_t slab_stride = 0;

  core::Loops tiles;
  core::Loops chunks;

  int workers;
  /// Each tile's chunks are divided into this many parts, which different threads may take. It
  /// exceeds 1 only if there are few tiles.
  std::int64_t parts = 1;
};

}  // namespace argpeak::cpu
