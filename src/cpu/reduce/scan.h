// The scan kernels, one for each access pattern. Each finds a winner for every lane of a block.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "core/dtype.h"
#include "core/reduce_plan.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// Where the first lane's results will go, if the others' follow.
struct Destinations {
  const std::byte* values = nullptr;
  const std::byte* indices = nullptr;
  std::int64_t index_width = 0;
};

class Blender;

/// For a kernel that reads a mask. Along its vectors the stride is 1 or, for columns, 0.
struct BlockMask {
  const Blender* blender;
  const std::byte* data;
  std::int64_t lane_stride;
  std::int64_t step_stride;
};

/// `lanes` sets of `steps` elements. Strides are in bytes and never negative.
struct Block {
  const std::byte* data;
  std::int64_t lanes;
  std::int64_t lane_stride;
  std::int64_t steps;
  std::int64_t step_stride;
  /// For matrices: so many such blocks, whose winners follow each other.
  std::int64_t sets;
  std::int64_t set_stride;
  /// Among equals the highest step wins, not the lowest.
  bool prefers_last;
  /// Whole vectors may be read up to here.
  const std::byte* end;
  /// kShortRowScratch bytes, for short rows and matrices.
  std::byte* scratch;
  /// Prefetched along the way, so that writing overlaps with reading.
  Destinations destinations;
  BlockMask mask;
};

/// For each side, each lane's best key and, with indices, its position: the step where it was
/// found, unsigned. The arrays have room for a vector more.
struct Winners {
  std::array<std::byte*, 2> keys;
  std::array<std::byte*, 2> positions;
};

using ScanKernel = void (*)(const Block& block, const core::KeyRule& rule, const Winners& winners);

constexpr bool has_masked_kernels(DType dtype) {
  return core::is_float(dtype) && size_of(dtype) > 1;
}

struct ScanChoice {
  const core::KeyRule& rule;
  core::Returns returns;
  /// The kernel's keys are FloatKey's.
  bool as_floats;
  /// Only rows, medium rows and columns can, for one order.
  bool reads_mask;
};

/// Steps are adjacent and fill a vector. Positions are 64 bits wide.
ScanKernel rows_kernel(Target target, const ScanChoice& choice);

/// The same, for at most kMediumRowVectors.
ScanKernel medium_rows_kernel(Target target, const ScanChoice& choice);

inline constexpr std::int64_t kMediumRowVectors = 32;
constexpr std::int64_t medium_row_position_width(std::int64_t width) {
  return width == 1 ? 8 : width;
}

// The next three walk from the end that the tie rule prefers, and count positions from there.

/// Lanes are adjacent. Positions are as wide as keys, which bounds the steps.
ScanKernel columns_kernel(Target target, const ScanChoice& choice);

/// The same.
ScanKernel matrices_kernel(Target target, const ScanChoice& choice);

/// How many of a matrix's rows share a vector. Each doubling of them costs a merge.
inline std::int64_t folds_for(std::int64_t lanes, std::int64_t steps, std::int64_t step_stride,
                              std::int64_t width, std::int64_t vector_lanes) {
  const std::int64_t room = (vector_lanes - lanes) * width;
  if (step_stride < lanes * width || step_stride > room || step_stride % width != 0) return 1;
  const auto worthwhile =
      static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(steps / 3 + 1)));
  return std::min(room / step_stride + 1, worthwhile);
}

/// A lane's steps are whole elements apart and span at most kShortRowSpan elements. Positions are
/// as wide as keys.
ScanKernel short_rows_kernel(Target target, const ScanChoice& choice);

inline constexpr std::int64_t kShortRowSpan = 256;
inline constexpr std::int64_t kShortRowScratch = 2 * kShortRowSpan * kMaxVectorBytes;

}  // namespace argpeak::cpu
