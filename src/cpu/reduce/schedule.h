// Cuts a reduction into blocks for its kernel, and those into shares for the threads.
//
// A tile is the outputs in one box of lanes. Its input is cut into chunks along the reduced loops,
// each of which is a block. Where the box has reduced loops, an output has several lanes, which are
// merged last.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/odometer.h"
#include "cpu/reduce/choice.h"

namespace argpeak::cpu {

/// A loop that a walk takes `piece` iterations at a time.
struct Cut {
  /// How many iterations the piece has that the walk is at.
  std::int64_t length_at(const core::Odometer& walk) const {
    return std::min(piece, loop.length - start_at(walk));
  }
  std::int64_t start_at(const core::Odometer& walk) const {
    return piece < loop.length ? walk.counter(place) * piece : 0;
  }

  core::Loop loop{1, {}};
  std::int64_t piece = 1;
  /// Among the walk's loops, if there are several pieces.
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

  /// The loops of a whole block's lanes, innermost first. Only the outermost may be cut.
  core::Loops box;
  /// How many of them are those of one set.
  std::size_t lane_loops = 0;
  Cut outermost;
  std::int64_t inner_lanes = 1;
  std::int64_t lane_stride = 0;
  /// For several sets, the lanes of each; else 0.
  std::int64_t set_lanes = 0;
  std::int64_t set_stride = 0;

  core::Loops tiles;
  core::Loops chunks;

  int workers;
  /// Each tile's chunks are shared out in this many parts.
  std::int64_t parts = 1;
};

}  // namespace argpeak::cpu
