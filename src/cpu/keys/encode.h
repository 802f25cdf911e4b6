// The kernels that turn elements into keys, which are integers that are largest for the best
// element. The keys are widened to K, which is int32_t or int64_t.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "core/key.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

template <typename T>
using WideKey = std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>;

/// Rows of adjacent elements. Bytes up to `end` may be read.
struct DenseRows {
  const std::byte* first;
  std::int64_t length;
  std::int64_t count;
  std::int64_t stride;
  const std::byte* end;
  /// How many bytes ahead to prefetch. With 0, the kernel chooses.
  std::int64_t ahead = 0;
};

/// Counts of keys relative to a bracket, which is the range from Sieve::low to Sieve::high. at_high
/// and at_low count only the keys equal to those ends that were not listed.
struct BracketCounts {
  std::int64_t above = 0;
  std::int64_t at_high = 0;
  std::int64_t at_low = 0;
  /// The keys above Sieve::watched.
  std::int64_t watched = 0;
};

/// The settings and outputs of sift(). Keys above `high` are counted. Keys from `low` to `high` are
/// listed in `keys`, with their positions in the row in `places`. Where many lie close together,
/// those equal to `low` or `high` are counted instead of listed. Both limits must fit the elements'
/// width, and both lists need room for kSpareKeys extra entries.
template <typename K>
struct Sieve {
  K low;
  K high;
  BracketCounts& counts;
  K* keys;
  K* places;
  /// Unless null, this receives a bool for each element: true if its key was counted in `above` or
  /// `at_high`.
  std::byte* truths;
  /// The keys above this one are counted in counts.watched. Callers use that to count NaNs.
  K watched = 0;
};

template <typename K>
struct EncodeKernels {
  /// Writes the keys of each row. Row r starts at keys + r * pitch.
  void (*encode)(const core::KeyRule& rule, const DenseRows& rows, K* keys, std::int64_t pitch);
  /// Writes the best key of each row. A row's length in bytes must be a multiple of
  /// kMaxVectorBytes.
  void (*best_of_rows)(const core::KeyRule& rule, const DenseRows& rows, K* keys);
  /// Counts and lists the keys of one row, as Sieve describes. Returns how many it has listed.
  std::int64_t (*sift)(const core::KeyRule& rule, const DenseRows& row, const Sieve<K>& sieve);
};

template <typename K>
EncodeKernels<K> encode_kernels(Target target, const core::KeyRule& rule);

}  // namespace argpeak::cpu
