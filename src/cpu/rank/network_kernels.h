// The kernels that sort many short sets at once, with a sorting network: a fixed sequence of
// compare-and-swap steps that does not depend on the data.
//
// A "set" is the elements that are ranked against each other, and its "members" are those elements,
// numbered from 0. A "key" is an integer that is larger for a better element (core/key.h). A "tile"
// is a matrix of keys. Each of its columns, or "lanes", holds one set, and row r holds member r of
// every set. Keys have the same width as the elements, so a vector holds more sets of a narrow
// type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/key.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// The sorting kernel applies each step to this many adjacent vectors of a row. So the memory for a
/// tile's row must be a multiple of this many vectors long.
inline constexpr std::int64_t kVectorsAbreast = 4;

/// A tile of `lanes` sets with `rows` members each.
struct LaneKeys {
  std::byte* row(std::int64_t number) const { return keys + number * pitch; }

  std::byte* keys;
  /// The bytes from one row to the next.
  std::int64_t pitch;
  std::int64_t rows;
  std::int64_t lanes;
};

/// The elements from which a tile is filled. The elements for row r, one for each lane, are
/// adjacent and start at first + offsets[r]. Vector loads may read past a row's end, but not past
/// `end`.
struct MemberRows {
  const std::byte* first;
  const std::int64_t* offsets;
  const std::byte* end;
};

/// One step of a sorting network. `low` and `high` are the byte offsets of two rows in the tile. In
/// each lane, the step puts the smaller of the two keys in row `low` and the larger in row `high`.
struct Exchange {
  std::uint32_t low;
  std::uint32_t high;
};

/// The arguments of locate(), which finds the member of each set that has a given key.
struct KeyQuery {
  /// The key to look for in each lane.
  const std::byte* wanted;
  /// Chooses among several members that have the wanted key. If k is positive, the wanted key must
  /// be the set's k-th best, and the answer is the member in k-th place once ties are broken. For
  /// the keys 7, 9, 7 with k = 3 and `first_wins`, that is member 2. If k is 0, the answer is the
  /// member that wins the tie, here member 0.
  std::int64_t k;
  /// If a lane's wanted key is above this limit, k is ignored, and the answer is the member that
  /// wins the tie. kth uses this for NaNs, because it returns the same NaN of a set for every k.
  std::int64_t first_above;
  /// Whether the first or the last of the members with equal keys wins the tie.
  bool first_wins;
  /// Receives the answer for each lane: a member's number, as an unsigned integer as wide as a key.
  std::byte* members;
  /// Null, or a second tile of the same shape, for topk_mask. It receives 1 for the member that was
  /// found and for each member that ranks before it, and 0 for the others and for omitted NaNs.
  std::byte* kept;
};

struct NetworkKernels {
  /// Fills the tile with the keys of `elements`. It also writes to `counts` how many keys of each
  /// lane are above `watched`, as unsigned integers as wide as a key. Callers use those counts to
  /// detect NaNs. For integers narrower than 64 bits, which have no NaN, `counts` is left
  /// untouched.
  void (*encode)(const core::KeyRule& rule, const MemberRows& elements, const LaneKeys& tile,
                 std::int64_t watched, std::byte* counts);
  void (*sort)(const LaneKeys& tile, std::span<const Exchange> network);
  /// Answers the query for every lane. The tile must not have been sorted, because the kernel takes
  /// a key's row to be its member's number.
  void (*locate)(const core::KeyRule& rule, const LaneKeys& tile, const KeyQuery& query);
};

NetworkKernels network_kernels(Target target, const core::KeyRule& rule);

/// Interpolates `count` quantiles, each from the two elements on either side of it: results[i] is
/// lows[i] * (1 - fractions[i]) + highs[i] * fractions[i]. A fraction of NaN gives NaN.
using MixKernel = void (*)(const void* lows, const void* highs, const double* fractions,
                           std::int64_t count, void* results);

/// Gives the kernel for elements and results of these widths in bytes: 4 for float, or 8 for
/// double. Float elements always give float results.
MixKernel mix_kernel(Target target, std::int64_t element_width, std::int64_t result_width);

}  // namespace argpeak::cpu
