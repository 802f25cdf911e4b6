// The scan kernels, one for each access pattern. Each finds a winner for every lane of a block.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/reduce_plan.h"
#include "cpu/targets.h"

namespace argpeak::cpu {

/// `lanes` sets of `steps` elements. Strides are in bytes and never negative.
struct Block {
  const std::byte* data;
  std::int64_t lanes;
  std::int64_t lane_stride;
  std::int64_t steps;
  std::int64_t step_stride;
  /// Among equals the highest step wins, not the lowest.
  bool prefers_last;
  /// Whole vectors may be read up to here.
  const std::byte* end;
  /// kShortRowScratch bytes, for short rows.
  std::byte* scratch;
};

/// For each side, each lane's best key and, with indices, its position: the step where it was
/// found, unsigned. The arrays have room for a whole number of vectors.
struct Winners {
  std::array<std::byte*, 2> keys;
  std::array<std::byte*, 2> positions;
};

using ScanKernel = void (*)(const Block& block, const core::KeyRule& rule, const Winners& winners);

struct ScanChoice {
  const core::KeyRule& rule;
  core::Returns returns;
  /// The kernel's keys are FloatKey's.
  bool as_floats;
};

/// Steps are adjacent and fill a vector. Positions are 64 bits wide.
ScanKernel rows_kernel(Target target, const ScanChoice& choice);

/// The same, for at most kMediumRowVectors.
ScanKernel medium_rows_kernel(Target target, const ScanChoice& choice);

inline constexpr std::int64_t kMediumRowVectors = 32;
constexpr std::int64_t medium_row_position_width(std::int64_t width) {
  return width == 1 ? 8 : width;
}

/// Lanes are adjacent. Positions are as wide as keys, which bounds the steps.
ScanKernel columns_kernel(Target target, const ScanChoice& choice);

/// A lane's steps are whole elements apart and span at most kShortRowSpan elements. Positions are
/// as wide as keys.
ScanKernel short_rows_kernel(Target target, const ScanChoice& choice);

inline constexpr std::int64_t kShortRowSpan = 256;
inline constexpr std::int64_t kShortRowScratch = 2 * kShortRowSpan * kMaxVectorBytes;

}  // namespace argpeak::cpu
