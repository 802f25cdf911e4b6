// The kernels that turn elements into "keys", which are signed integers that are largest for the
// best element (core/key.h). The keys are widened to K, which is int32_t or int64_t.
//
// sift() helps to find the k-th best key of a long row. The caller guesses a narrow range of keys
// that holds the answer, called a "bracket". sift() lists the keys in the bracket and counts those
// above it.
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

/// The counts that sift() adds to. `above` counts the keys greater than Sieve::high. at_high and
/// at_low count the keys equal to Sieve::high or Sieve::low that sift() has left out of its list.
struct BracketCounts {
  std::int64_t above = 0;
  std::int64_t at_high = 0;
  std::int64_t at_low = 0;
  /// The keys above Sieve::watched.
  std::int64_t watched = 0;
};

/// The settings and outputs of sift(). Keys above `high` are only counted. Keys from `low` to
/// `high`, inclusive, are listed in `keys`, with their positions in the row in `places`. The
/// exception is a stretch of the row in which many keys would be listed: there, the keys equal to
/// `low` or `high` are counted instead, so that ties do not make the list long. `low` and `high`
/// must fit an integer as wide as the elements, and both lists need room for kSpareKeys extra
/// entries.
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
  /// Keys greater than `watched` are counted in counts.watched, wherever the bracket lies. Callers
  /// use this to count NaNs, whose keys can be above those of all numbers.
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
