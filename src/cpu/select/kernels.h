// The vector kernels of top-k and peaks. Only InputKernels see elements; the rest work on keys
// widened to K, which is int32_t or int64_t. Of equal keys, the one with the lower ordinal is
// better.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "core/key.h"
#include "cpu/targets.h"

namespace argpeak::cpu {

template <typename T>
using WideKey = std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>;

/// Kernels may read and write this many keys past the end of an array of them.
inline constexpr std::int64_t kSpareKeys = kMaxVectorBytes;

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

/// Four places, by how far each lies beyond the first. Of fewer, the last is repeated.
inline std::array<std::int64_t, 4> taps_of(std::int64_t count, std::int64_t step) {
  const std::int64_t last = (count - 1) * step;
  return {0, count > 1 ? step : last, count > 2 ? 2 * step : last, last};
}

inline constexpr std::int64_t kPatchKeys = 16;
/// Of the rows that find_crests takes.
inline constexpr std::int64_t kMostColumns = 256;

/// At most 4 rows of 4 elements, or one row of 16. Steps are in bytes.
struct Patch {
  const std::byte* corner;
  std::int64_t rows;
  std::int64_t down;
  std::int64_t columns;
  std::int64_t across;
};

/// How many bytes from an element lie those that win a tie with it, and those that lose one.
struct Rivals {
  std::vector<std::int64_t> earlier;
  std::vector<std::int64_t> later;
};

/// The elements around one that may be a peak. No step is negative, and the last is the shortest.
struct Neighbourhood {
  struct Side {
    std::int64_t length;
    std::int64_t step;
    std::int64_t ordinal_step;
  };

  const std::byte* corner;
  /// The corner's ordinal, less the centre's.
  std::int64_t ordinal;
  std::array<Side, 3> sides;
  const std::byte* end;
};

template <typename K>
struct InputKernels {
  /// Each row's keys go `pitch` after those of the last.
  void (*encode)(const core::KeyRule& rule, const DenseRows& rows, K* keys, std::int64_t pitch);
  /// The same, but each key is the best of up to four elements, `step` bytes apart.
  void (*encode_best)(const core::KeyRule& rule, const DenseRows& rows, std::int64_t count,
                      std::int64_t step, K* keys, std::int64_t pitch);
  /// The best key of each row. Their length is a multiple of kMaxVectorBytes in bytes.
  void (*best_of_rows)(const core::KeyRule& rule, const DenseRows& rows, K* keys);
  /// Bit 4 * row + column is set if that key is at least `least`.
  std::uint64_t (*reaching)(const core::KeyRule& rule, const Patch& patch, K least);
  /// Lists the elements that reach their column's `least` and beat their rivals. Element i of row r
  /// has the place r * kMostColumns + i. `places` has room for more than twice the elements.
  /// Returns how many there are.
  std::int64_t (*find_crests)(const core::KeyRule& rule, const DenseRows& rows, const K* least,
                              const Rivals& rivals, std::int32_t* places, K* keys);
  bool (*is_unbeaten)(const core::KeyRule& rule, const Neighbourhood& around, K key);
};

template <typename K>
struct Entries {
  K* keys;
  std::int64_t* ordinals;
  std::int64_t count;
};

template <typename K>
struct ListKernels {
  /// A key that at least k of them reach and, for most orders, few more. `spare` has room for them
  /// all.
  K (*bar_for)(std::span<const K> keys, std::int64_t k, K* spare);
  /// Appends the keys that are at least `least`. Key i has the ordinal first_ordinal + i *
  /// ordinal_step.
  void (*append)(Entries<K>& list, std::span<const K> keys, K least, std::int64_t first_ordinal,
                 std::int64_t ordinal_step);
  /// Keeps the best k, fewer than there are, in their order. Returns the worst key of those.
  K (*keep_best)(Entries<K>& list, std::int64_t k, std::int64_t* spare_ordinals);
  /// Best first. The result lies in one of the two lists' arrays. With `is_in_order`, the
  /// ordinals rise already.
  Entries<K> (*sort)(Entries<K> list, Entries<K> spare, bool is_in_order);
};

/// The best so far of `lanes` rows, best first. Place p of row r is at p * lanes + r.
template <typename K>
struct Standings {
  K* keys;
  K* positions;
  std::int64_t lanes;
  std::int64_t places;
};

/// The elements that will be read next, to be prefetched meanwhile.
struct Upcoming {
  const std::byte* first;
  std::int64_t position_stride;
  std::int64_t lane_stride;
};

template <typename K>
struct KeyKernels {
  /// Enters `count` positions from `first` on, each with a key for every lane. Earlier ones win
  /// ties.
  void (*insert)(const Standings<K>& standings, const K* keys, std::int64_t first,
                 std::int64_t count, const Upcoming& upcoming);
};

template <typename K>
InputKernels<K> input_kernels(Target target, const core::KeyRule& rule);
template <typename K>
ListKernels<K> list_kernels(Target target);
template <typename K>
KeyKernels<K> key_kernels(Target target);

}  // namespace argpeak::cpu
