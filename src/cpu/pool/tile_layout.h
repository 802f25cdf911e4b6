// How a tile's keys lie in scratch memory, and the folds that pool them.
//
// Each axis is split into as many phases as its stride, so that slot s of phase p is the coordinate
// origin + s * stride + p, and window w starts at slot w. Keys lie in the order
// [x phase][y phase][z phase][plane][z slot][y slot][x slot][channel]. Every tap is then one shift
// of the whole flat array, whatever the planes' size, and folding an axis leaves its phase 0.
// Slots past the last window get results too, which nobody reads.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "cpu/pool/boxes.h"
#include "cpu/pool/kernels.h"

namespace argpeak::cpu {

/// Strides count keys.
struct TileLayout {
  /// Empty if tiles would cost more time or memory than the job is worth.
  static std::optional<TileLayout> of(const PoolJob& job);

  BoxSize size;
  Spatial<std::int64_t> phases;
  Spatial<std::int64_t> slots;
  Spatial<std::int64_t> phase_stride;
  Spatial<std::int64_t> slot_stride;
  std::int64_t plane_stride;
  /// All keys, and those left after the folds.
  std::int64_t staged;
  std::int64_t folded;
  /// Of keys and positions during the folds. Wider than the elements if positions need that.
  std::int64_t width;
};

class FoldProgram {
 public:
  FoldProgram(const PoolJob& job, const TileLayout& layout);
  FoldProgram(const FoldProgram&) = delete;
  FoldProgram& operator=(const FoldProgram&) = delete;

  const std::vector<Fold>& folds() const { return folds_; }
  /// The bytes of keys that the folds touch.
  std::int64_t reach() const { return reach_; }

 private:
  Tap tap_along(std::size_t axis, std::int64_t tap) const;
  void fold_at_once();
  void fold_axis(std::size_t axis);
  void fold_by_doubling(std::size_t axis);
  void add(std::int64_t to, std::int64_t count, std::vector<Tap> taps);

  const PoolJob& job_;
  const TileLayout& layout_;
  std::vector<std::vector<Tap>> taps_;
  std::vector<Fold> folds_;
  std::int64_t reach_;
};

}  // namespace argpeak::cpu
