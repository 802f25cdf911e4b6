// Cuts a reduction into pieces that suit the kernel, the cache and the threads.
//
// The kernel steps along one reduced loop, and its vector lanes spread over some other loops, which
// are called the box. A tile is the outputs that one box covers. A tile's input may be too large
// for one call of the kernel, so it is cut along the reduced loops into chunks. One call takes one
// chunk of one tile, which is called a block. If the box includes a reduced loop, several lanes
// belong to the same output, and they are merged at the end.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/odometer.h"
#include "cpu/reduce/choice.h"

namespace argpeak::cpu {

/// A loop that is cut into pieces of `piece` iterations. A "walk" over the tiles or the chunks
/// visits one piece at a time.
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
  /// The position of this loop among the walk's loops. It is only set if there are several pieces.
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
  /// How many of the box's loops make up one set of lanes. Any others lead from set to set.
  std::size_t lane_loops = 0;
  Cut outermost;
  std::int64_t inner_lanes = 1;
  std::int64_t lane_stride = 0;
  /// The lanes in each set, or 0 if the block is not divided into sets.
  std::int64_t set_lanes = 0;
  std::int64_t set_stride = 0;

  core::Loops tiles;
  core::Loops chunks;

  int workers;
  /// Each tile's chunks are divided into this many parts, which different threads may take. It
  /// exceeds 1 only if there are few tiles.
  std::int64_t parts = 1;
};

}  // namespace argpeak::cpu
