// The interface of the reduction kernels, of which there is one for each memory layout.
//
// One call scans a "block": several independent sequences of elements, called "lanes", each with
// the same number of elements, called "steps". To take the max of each column of a 100 x 8 matrix,
// for example, the block has 8 lanes of 100 steps. The kernel finds each lane's "winner", which is
// the element with the largest "key" (an integer that ranks the element: see core/key.h).
//
// A "side" is one order of comparison: there are two when the maximum and the minimum are found
// together. A "target" is the instruction set that a kernel is compiled for.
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

/// The `where` mask of a block, for the kernels that apply the mask as they load. The mask's bytes
/// must be adjacent in the direction in which the kernel loads vectors: step_stride is 1 for the
/// rows and medium_rows kernels, and lane_stride is 1 for the columns kernel. The columns kernel
/// also accepts a lane_stride of 0, where one byte covers all the lanes.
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
  /// The pattern of lanes and steps above is one "slab". The matrices kernel scans `slabs` of them
  /// in one call, each `slab_stride` bytes after the one before, and stores their winners one slab
  /// after another. The other kernels scan a single slab.
  std::int64_t slabs;
  std::int64_t slab_stride;
  /// If true, the last of a lane's equal best elements wins. Otherwise the first does.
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

/// Returns the kernel for long rows, in which each row is a lane. A lane's elements must be
/// adjacent and fill at least one vector. The kernel writes 64-bit positions.
ScanKernel rows_kernel(Target target, const ScanChoice& choice);

/// Returns the kernel for rows of adjacent elements that are 1 to kMediumRowVectors vectors long.
/// medium_row_position_width() gives the bytes in each position that the kernel writes.
ScanKernel medium_rows_kernel(Target target, const ScanChoice& choice);

inline constexpr std::int64_t kMediumRowVectors = 32;
constexpr std::int64_t medium_row_position_width(std::int64_t width) {
  return width == 1 ? 8 : width;
}

// With Block::prefers_last, the columns, matrices and short_rows kernels walk backwards, and their
// positions count from the last step.

/// Returns the kernel for the columns of a wide matrix, in which each column is a lane.
/// Neighbouring lanes must be adjacent in memory. The kernel's positions are as wide as the keys,
/// so with indices a block of 8-bit elements may have at most 256 steps, for example.
ScanKernel columns_kernel(Target target, const ScanChoice& choice);

/// Returns the kernel for the columns of small or narrow matrices. As for columns_kernel(),
/// neighbouring lanes must be adjacent, and the number of steps must fit an integer of the keys'
/// width.
ScanKernel matrices_kernel(Target target, const ScanChoice& choice);

/// The most vectors that the matrices kernel scans side by side, often one from each of this many
/// matrices. Their comparisons do not wait for each other, and their winners fit in registers.
inline constexpr std::int64_t kMatrixStreams = 4;

/// The size up to which it pays to prefetch a whole matrix ahead: a matrix of this many bytes and
/// the next one fit a 32 KiB first-level cache together.
inline constexpr std::int64_t kSmallMatrixBytes = 16384;

/// Gives how many rows of a narrow matrix the matrices kernel loads in one vector. The matrix has
/// `lanes` columns and `steps` rows. Each doubling of the rows in a vector costs one more merge at
/// the end, so for a short matrix the result is lower than the number that would fit.
inline std::int64_t folds_for(std::int64_t lanes, std::int64_t steps, std::int64_t step_stride,
                              std::int64_t width, std::int64_t vector_lanes) {
  const std::int64_t room = (vector_lanes - lanes) * width;
  if (step_stride < lanes * width || step_stride > room || step_stride % width != 0) return 1;
  const auto worthwhile =
      static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(steps / 3 + 1)));
  return std::min(room / step_stride + 1, worthwhile);
}

/// Returns the kernel for short rows, in which each row is a lane. step_stride must be a multiple
/// of the element's size, and a row, including the gaps between its elements, may cover at most
/// kShortRowSpan elements. The kernel's positions are as wide as the keys.
ScanKernel short_rows_kernel(Target target, const ScanChoice& choice);

inline constexpr std::int64_t kShortRowSpan = 256;
inline constexpr std::int64_t kShortRowScratch = 2 * kShortRowSpan * kMaxVectorBytes;

}  // namespace argpeak::cpu
