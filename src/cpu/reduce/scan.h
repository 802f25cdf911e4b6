// The interface of the reduction kernels, of which there is one for each memory layout.
//
// One call scans a "block": several independent sequences of elements, called "lanes", each with
// the same number of "steps". It finds a winner for every lane. A "side" is one order of
// comparison: there are two when the maximum and the minimum are found together.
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

/// Where the first lane's results will be written, so that the kernel can prefetch that memory. The
/// pointers are null unless the lanes' results are adjacent.
struct Destinations {
  const std::byte* values = nullptr;
  const std::byte* indices = nullptr;
  std::int64_t index_width = 0;
};

class Blender;

/// The `where` mask of a block, for kernels that read it themselves. Along the direction in which
/// the kernel loads vectors, its stride must be 1. The columns kernel also accepts 0.
struct BlockMask {
  const Blender* blender;
  const std::byte* data;
  std::int64_t lane_stride;
  std::int64_t step_stride;
};

/// The input of one call: `lanes` sequences of `steps` elements each. Strides are in bytes and are
/// never negative.
struct Block {
  const std::byte* data;
  std::int64_t lanes;
  std::int64_t lane_stride;
  std::int64_t steps;
  std::int64_t step_stride;
  /// The matrices kernel scans `sets` such blocks in one call, `set_stride` bytes apart. It stores
  /// their winners one after another.
  std::int64_t sets;
  std::int64_t set_stride;
  /// Among equals the highest step wins, not the lowest.
  bool prefers_last;
  /// The end of readable memory. A vector load may run past the block's elements, but not past
  /// this.
  const std::byte* end;
  /// Scratch memory of kShortRowScratch bytes, which the short_rows and matrices kernels need.
  std::byte* scratch;
  /// The kernel prefetches these addresses as it scans, so that the results can be written without
  /// waiting for memory.
  Destinations destinations;
  BlockMask mask;
};

/// A kernel's results. For each side, `keys` has each lane's best key. If indices are wanted,
/// `positions` has the step at which it was found, as an unsigned integer. Kernels store whole
/// vectors, so each array needs one vector of spare room at its end.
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
  /// Asks for a kernel that compares elements as floats (FloatKey), rather than as integer keys.
  bool as_floats;
  /// Asks for a kernel that applies Block::mask. Only rows, medium_rows and columns have one, and
  /// only for a single side.
  bool reads_mask;
};

/// Needs each lane's elements to be adjacent and to fill at least one vector. Its positions are 64
/// bits wide.
ScanKernel rows_kernel(Target target, const ScanChoice& choice);

/// Like rows_kernel, for rows of at most kMediumRowVectors vectors. medium_row_position_width()
/// gives the width of its positions.
ScanKernel medium_rows_kernel(Target target, const ScanChoice& choice);

inline constexpr std::int64_t kMediumRowVectors = 32;
constexpr std::int64_t medium_row_position_width(std::int64_t width) {
  return width == 1 ? 8 : width;
}

// With Block::prefers_last, the columns, matrices and short_rows kernels walk backwards, and their
// positions count from the last step.

/// Needs the lanes to be adjacent. Its positions are as wide as the keys, which limits the number
/// of steps.
ScanKernel columns_kernel(Target target, const ScanChoice& choice);

/// Has the same needs and limit as columns_kernel.
ScanKernel matrices_kernel(Target target, const ScanChoice& choice);

/// Gives how many rows of a narrow matrix to load in one vector. Each doubling of that number costs
/// one more merge at the end, so a matrix with few rows gets fewer than would fit.
inline std::int64_t folds_for(std::int64_t lanes, std::int64_t steps, std::int64_t step_stride,
                              std::int64_t width, std::int64_t vector_lanes) {
  const std::int64_t room = (vector_lanes - lanes) * width;
  if (step_stride < lanes * width || step_stride > room || step_stride % width != 0) return 1;
  const auto worthwhile =
      static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(steps / 3 + 1)));
  return std::min(room / step_stride + 1, worthwhile);
}

/// Needs a lane's elements to be a whole number of elements apart, and to span at most
/// kShortRowSpan elements with their gaps. Its positions are as wide as the keys.
ScanKernel short_rows_kernel(Target target, const ScanChoice& choice);

inline constexpr std::int64_t kShortRowSpan = 256;
inline constexpr std::int64_t kShortRowScratch = 2 * kShortRowSpan * kMaxVectorBytes;

}  // namespace argpeak::cpu
