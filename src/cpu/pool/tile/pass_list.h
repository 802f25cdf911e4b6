// The list of folds (see fold.h) that pools one tile. It is worked out once, and then serves every
// tile of the same shape.
//
// A tile is pooled in one or more passes, each of which pools along one or more axes. The passes
// start along the rows and work outwards, so that ties go by C order. Each but the last writes its
// winners to scratch memory, where the next one reads them.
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
  /// The range of bytes that the folds read, counted from the tile's first element. Whole vectors
  /// are loaded, so it can reach outside the tile.
  Range reads{0, 0};
  /// The size that each of the two halves of scratch memory needs.
  std::int64_t scratch_bytes = 0;
  /// Owns the lists that the folds point to.
  Arena arena;
};

/// Where a tile's input and results lie. In each area the channels must be adjacent. If a vector
/// spans several pixels of a row, those must be adjacent too.
struct TileAreas {
  Area from;
  Area values;
  Area indices;
};

PassList pass_list_for(const TileShape& tile_shape, const Box& box, const TileAreas& areas);

/// What one pass does along one axis. Distances are counted in slots, which are input elements in
/// the first pass, and the previous pass's winners in a later one.
struct Step {
  struct Shift {
    std::int64_t slots;
    std::int64_t position;
  };

  std::int64_t outputs;
  std::span<const Shift> taps;
  std::int64_t stride = 1;
  /// The slot of the first window's first tap. It may lie in the padding only for vectors that run
  /// along a row.
  std::int64_t first = 0;
  /// If this is not empty, it replaces `first` and `stride`: window i starts at the slot
  /// clipped[i].begin, and has only the first clipped[i].size() taps.
  std::span<const Range> clipped{};
  /// What each window adds to its winner's position. It is empty if nothing is added.
  std::span<const std::int64_t> origins{};
};

/// Appends passes to a PassList. Each pass reads what the one before it wrote.
class PassWriter {
 public:
  PassWriter(const TileShape& tile_shape, const Sides& sides, const TileAreas& areas,
             PassList& pass_list);

  /// Appends a pass. Do not pass Sink::picked: this chooses it itself if the stride needs it.
  void add(const Spatial<Step>& steps, Sink sink);
  bool needs_picking(const Step& x) const;
  /// Returns the number of slots along an axis that the next pass will read.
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
  /// The byte steps through the values and the indices that the current pass writes.
  Sides values_{};
  Sides indices_{};
  int source_ = -1;
};

}  // namespace argpeak::cpu
