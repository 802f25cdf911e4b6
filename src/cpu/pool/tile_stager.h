// Fills a tile with the keys of its part of the input, and with padding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "cpu/pool/tile_layout.h"

namespace argpeak::cpu {

class TileStager {
 public:
  /// The job and the layout must outlive it.
  TileStager(const PoolJob& job, const TileLayout& layout, const core::Offsets& plane_step);

  /// Returns true if a float's key lost the sign of a zero.
  bool stage(const Box& box, std::byte* keys, const TileKernels& kernels, std::int64_t lookahead);

 private:
  /// A phase's slots that are in the input, the first one's offset there, and the step to the next.
  struct Inside {
    Range slots;
    std::int64_t offset;
    std::int64_t step;
  };

  Inside inside(const Box& box, std::size_t axis, std::int64_t phase) const;
  void prepare_rows(const Box& box, std::int64_t lookahead);
  bool stage_rows(const Runs& rows, const TileKernels& kernels);
  void pad(std::byte* from, const std::byte* to, const TileKernels& kernels) const;

  const PoolJob& job_;
  const TileLayout& layout_;
  std::int64_t plane_stride_;
  std::int64_t phase_bytes_;

  // How the current tile's rows are staged.
  std::vector<Inside> x_phases_;
  Staging staging_{};
  std::optional<Splitting> splitting_;
  /// What splitting reads of a row, from its coordinate 0.
  Range split_bytes_{};
};

}  // namespace argpeak::cpu
