// The kernels that turn elements into keys. Those are widened to K, which is int32_t or int64_t.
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
  /// How far on to prefetch, if not 0.
  std::int64_t ahead = 0;
};

/// How some keys lie around a bracket.
struct BracketCounts {
  std::int64_t above = 0;
  std::int64_t at_high = 0;
  std::int64_t at_low = 0;
  /// The keys above Sieve::watched.
  std::int64_t watched = 0;
};

/// The keys above `high` are counted, and those from `low` to `high` listed with their places.
/// Where they crowd, the two ends are counted instead. Both ends fit the elements' width, and the
/// lists have kSpareKeys to spare.
template <typename K>
struct Sieve {
  K low;
  K high;
  BracketCounts& counts;
  K* keys;
  K* places;
  /// Unless null, each says whether its key is counted as at least `high`.
  std::byte* truths;
  /// The keys above this are counted too, which tells how many NaNs there are.
  K watched = 0;
};

template <typename K>
struct EncodeKernels {
  /// Each row's keys go `pitch` after those of the last.
  void (*encode)(const core::KeyRule& rule, const DenseRows& rows, K* keys, std::int64_t pitch);
  /// The best key of each row. Their length is a multiple of kMaxVectorBytes in bytes.
  void (*best_of_rows)(const core::KeyRule& rule, const DenseRows& rows, K* keys);
  /// For one row. Returns how many keys it lists.
  std::int64_t (*sift)(const core::KeyRule& rule, const DenseRows& row, const Sieve<K>& sieve);
};

template <typename K>
EncodeKernels<K> encode_kernels(Target target, const core::KeyRule& rule);

}  // namespace argpeak::cpu
