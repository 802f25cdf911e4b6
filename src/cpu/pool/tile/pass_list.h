// A PassList is the program that pools one tile, which is a block of neighbouring windows. It is a
// list of folds, and a fold (fold.h) is one call of the comparison kernel, with lists of the
// addresses to read and write. A PassList is worked out once, and then serves every tile of the
// same shape.
//
// A tile is pooled in one or more passes, each of which pools along one or more axes. The width is
// pooled first, then the height, then the depth, so that ties are settled as in a scan in C
// (row-major) order. Every pass but the last writes its best elements (winners) to scratch memory,
// where the next pass reads them.
//
// A tap is one element of a window. A winner's index is the sum of an origin, which depends on the
// window, and a position, which depends on the tap.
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
  /// The range of input bytes that the folds read, counted from the tile's first element. The
  /// kernel loads whole vectors, so the range can start before the tile and end after it.
  Range reads{0, 0};
  /// Scratch memory has two halves, so that a pass can read one while it writes the other. This is
  /// the size that each half needs.
  std::int64_t scratch_bytes = 0;
  /// Owns the lists that the folds point to.
  Arena arena;
};

/// Where a tile's input and results lie in memory. The kernel loads and stores whole vectors, so in
/// each area the channels of one point must be adjacent. If a vector spans several points of a row
/// (TileShape::is_along_rows), those points must be adjacent too.
struct TileAreas {
  Area from;
  Area values;
  Area indices;
};

PassList pass_list_for(const TileShape& tile_shape, const Box& box, const TileAreas& areas);

/// Describes the windows of one pass along one axis. Distances are counted in slots. A slot is one
/// item that the pass reads: an input element in the first pass, and a winner of the previous pass
/// in a later one.
struct Step {
  /// One tap: its distance from the window's first tap, and what it adds to the winner's position.
  struct Shift {
    std::int64_t slots;
    std::int64_t position;
  };

  std::int64_t outputs;
  std::span<const Shift> taps;
  std::int64_t stride = 1;
  /// The slot of the first window's first tap. It is negative if that tap lies in the padding,
  /// which is allowed only if vectors run along a row, because only then does the kernel mask
  /// padding out.
  std::int64_t first = 0;
  /// This lists the windows one by one, so that each can leave out its taps in the padding. If it
  /// is not empty, it replaces `first` and `stride`: window i starts at the slot clipped[i].begin,
  /// and uses only the first clipped[i].size() entries of `taps`.
  std::span<const Range> clipped{};
  /// Each window's origin along this axis. The list is empty if there is nothing to add.
  std::span<const std::int64_t> origins{};
};

/// Appends passes to a PassList. Each pass reads what the one before it wrote.
class PassWriter {
 public:
  PassWriter(const TileShape& tile_shape, const Sides& sides, const TileAreas& areas,
             PassList& pass_list);

  /// Appends a pass that stores its winners in `sink`. Callers must not ask for Sink::picked: add()
  /// switches to that sink by itself if needs_picking() is true.
  void add(const Spatial<Step>& steps, Sink sink);
  /// Whether vector loads cannot follow the step's stride along the row. The pass must then pool a
  /// window at every column, and pick out the results of the real windows.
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
