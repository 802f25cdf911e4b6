// The folds that pool a tile. One pass list serves all tiles of its shape.
//
// A pass folds one or more axes, rows first, so that ties go by C order. Each but the last writes
// to scratch memory, where the next one reads.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cpu/pool/area.h"
#include "cpu/pool/tile/fold.h"
#include "cpu/pool/tile/tile_shape.h"
#include "cpu/simd/scratch.h"

namespace argpeak::cpu {

struct PassList {
  std::vector<Fold> folds;
  /// The bytes that it reads, from the tile's first element. Some of them are outside the tile.
  Range reads{0, 0};
  /// Of each half of scratch memory.
  std::int64_t scratch_bytes = 0;
  /// Holds the folds' lists.
  Arena arena;
};

/// Where a tile lies. Its channels are adjacent, and so are the pixels of a row if vectors join
/// them.
struct TileAreas {
  Area from;
  Area values;
  Area indices;
};

PassList pass_list_for(const TileShape& tile_shape, const Box& box, const TileAreas& areas);

/// What one pass does along one axis. Distances count slots: elements, or earlier winners.
struct Step {
  struct Shift {
    std::int64_t slots;
    std::int64_t position;
  };

  std::int64_t outputs;
  std::span<const Shift> taps;
  std::int64_t stride = 1;
  /// The first window's first tap. Only along a row may that be padding.
  std::int64_t first = 0;
  /// If there are any, each window starts at its `begin` and has only the first size() taps.
  std::span<const Range> clipped{};
  /// If there are any, what each window adds to its positions.
  std::span<const std::int64_t> origins{};
};

/// Adds passes to a pass list, each reading what the last one wrote.
class PassWriter {
 public:
  PassWriter(const TileShape& tile_shape, const Sides& sides, const TileAreas& areas,
             PassList& pass_list);

  /// `sink` is not Sink::picked: the steps tell if that is needed.
  void add(const Spatial<Step>& steps, Sink sink);
  bool needs_picking(const Step& x) const;
  /// The slots that the next pass has to read.
  std::int64_t slots(std::size_t axis) const { return sides_[axis]; }

 private:
  void lay_out(const Spatial<Step>& steps, std::int64_t run, Sink sink);
  std::span<Place> walk_of(const Step& x, std::int64_t run, Fold& fold);
  const Picking* picking_for(std::int64_t stride);
  std::int64_t add_lane_origins(const Step& x, Fold& fold);
  void add_shape(const Spatial<Step>& steps, const Spatial<std::int64_t>& counts,
                 std::int64_t origin, Fold fold);
  void list_taps(const Spatial<Step>& steps, const Spatial<std::int64_t>& counts, Fold& fold);
  void add_folds(const Fold& fold);

  const TileShape& tile_shape_;
  const TileAreas& areas_;
  PassList& pass_list_;
  std::int64_t lanes_;
  Sides sides_;
  Sides from_;
  /// The steps of this pass's two outputs.
  Sides values_{};
  Sides indices_{};
  int source_ = -1;
};

}  // namespace argpeak::cpu
