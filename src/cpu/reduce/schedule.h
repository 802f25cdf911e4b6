// Cuts a reduction plan into blocks for one scan kernel.
//
// The outputs are cut into tiles along one loop, whose iterations become the kernel's lanes. A
// tile's input is cut into chunks along the reduced loops, one of which gives the kernel's steps.
// When a tile has too few outputs to fill vectors, a reduced loop is folded into the lanes: each
// output then has several lanes, which are merged last.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/reduce_plan.h"
#include "cpu/targets.h"

namespace argpeak::cpu {

enum class Pattern : std::uint8_t { rows, medium_rows, short_rows, columns };

/// One loop cut into pieces of `piece` iterations, and the loops around it.
struct Tiling {
  core::Loop cut;
  std::int64_t piece;
  /// Innermost first. The one at `pieces_loop` walks the pieces.
  core::Loops loops;
  std::size_t pieces_loop;
  std::int64_t count;

  std::int64_t length_of_piece(std::int64_t index) const {
    return std::min(piece, cut.length - index * piece);
  }
};

/// Chunks that all have the same number of folds.
struct Region {
  core::Offsets origin;
  std::int64_t folds;
  Tiling chunks;
};

struct Schedule {
  Schedule(const core::ReducePlan& plan, Target target);

  /// The most lanes that a block has.
  std::int64_t lanes() const { return tiles.piece * regions[0].folds; }

  Pattern pattern = Pattern::rows;
  /// The elements that the kernel needs adjacent have gaps, so each block is packed first.
  bool is_packed = false;
  std::int64_t lane_stride = 0;
  /// How far the ordinal moves from one fold to the next.
  std::int64_t fold_ordinal = 0;

  Tiling tiles;
  /// The second region, if any, is what remains of the folded loop.
  std::array<Region, 2> regions;
  std::size_t region_count = 1;

  int workers = 1;
  /// Each tile's chunks are shared out in this many parts.
  std::int64_t parts = 1;
};

/// Room for one packed block.
inline constexpr std::int64_t kPackedBytes = std::int64_t{16} * 1024;

}  // namespace argpeak::cpu
