// Writes a folded tile to the outputs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "cpu/pool/tile_layout.h"

namespace argpeak::cpu {

struct FoldedTile {
  /// As wide as the elements.
  const std::byte* keys;
  const std::byte* positions;
  bool has_float_keys;
  bool lost_zero_sign;
};

class TileWriter {
 public:
  /// The job and the layout must outlive it.
  TileWriter(const PoolJob& job, const TileLayout& layout, const core::Offsets& plane_step);

  Surprises write(const Box& box, const FoldedTile& tile, const TileKernels& kernels);

 private:
  /// One depth of one plane: its place among the keys, and its first window's offsets.
  struct Sheet {
    std::int64_t key;
    core::Offsets first;
  };

  template <typename Write>
  void write_sheet(const Box& box, const Sheet& sheet, std::size_t output, const std::byte* from,
                   std::int64_t from_width, const Write& write);
  template <typename T>
  void write_exceptions(const Box& box, const FoldedTile& tile, bool visits_all) const;
  std::int64_t input_offset(const Spatial<core::Taps>& taps, std::int64_t position) const;

  const PoolJob& job_;
  const TileLayout& layout_;
  core::Offsets plane_step_;
  Spatial<Range> inner_;
  IndexKernel number_ = nullptr;
  /// What each element of a row adds to the row's index.
  std::vector<std::int64_t> offsets_;
  /// For outputs whose elements are not adjacent.
  std::vector<std::int64_t> row_;
};

}  // namespace argpeak::cpu
