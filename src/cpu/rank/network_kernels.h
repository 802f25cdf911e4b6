// The kernels that sort many short sets at once. Each set has one lane of a tile, and each row of
// the tile holds one member of every set. Keys keep the elements' width, so narrow types get more
// lanes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/key.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// The sorting kernel works on so many vectors side by side, so rows are a multiple of that.
inline constexpr std::int64_t kVectorsAbreast = 4;

struct LaneKeys {
  std::byte* row(std::int64_t number) const { return keys + number * pitch; }

  std::byte* keys;
  /// The bytes from one row to the next.
  std::int64_t pitch;
  std::int64_t rows;
  std::int64_t lanes;
};

/// Row r of the elements starts at first + offsets[r]. Bytes up to `end` may be read.
struct MemberRows {
  const std::byte* first;
  const std::int64_t* offsets;
  const std::byte* end;
};

/// One step of a sorting network: the two rows at these byte offsets meet, and the second takes the
/// larger key of each lane.
struct Exchange {
  std::uint32_t low;
  std::uint32_t high;
};

/// For each lane, it asks which member has a given key.
struct KeyQuery {
  const std::byte* wanted;
  /// The wanted member is the k-th best, and so may be a later one among its equals. With 0 it is
  /// the first of them.
  std::int64_t k;
  /// A key above this is also taken at its first member, as kth takes a NaN.
  std::int64_t first_above;
  bool first_wins;
  /// Gets each lane's member, as an unsigned number of the keys' width.
  std::byte* members;
  /// Unless null, a tile that gets 1 for the members up to the wanted one, best first, and else 0.
  std::byte* kept;
};

struct NetworkKernels {
  /// Fills the tile, and counts each lane's keys above `watched`, unless the type has no NaN. The
  /// counts are unsigned, at the keys' width.
  void (*encode)(const core::KeyRule& rule, const MemberRows& elements, const LaneKeys& tile,
                 std::int64_t watched, std::byte* counts);
  void (*sort)(const LaneKeys& tile, std::span<const Exchange> network);
  /// The tile must be unsorted.
  void (*locate)(const core::KeyRule& rule, const LaneKeys& tile, const KeyQuery& query);
};

NetworkKernels network_kernels(Target target, const core::KeyRule& rule);

/// Mixes two lists of elements as core::QuantilePlace says. The results are floats or doubles, and
/// a fraction of NaN gives NaN.
using MixKernel = void (*)(const void* lows, const void* highs, const double* fractions,
                           std::int64_t count, void* results);

/// The elements are floats or doubles too.
MixKernel mix_kernel(Target target, std::int64_t element_width, std::int64_t result_width);

}  // namespace argpeak::cpu
