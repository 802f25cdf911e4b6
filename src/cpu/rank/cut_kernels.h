// Vector kernels that count, search, rank and mark keys, for kth, topk_mask and the quantiles.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// Keys of short sets of one size. Key i is member places[i] of its set, whose members are `step`
/// keys apart. The keys of a whole set before them and after them may be read.
template <typename K>
struct ShortSets {
  const K* keys;
  const K* places;
  /// Unless null, -1 for each member that a mask allows, and 0 for each that it hides.
  const K* allowed;
  std::int64_t count;
  std::int64_t step;
  std::int64_t size;
};

template <typename K>
struct CutKernels {
  std::int64_t (*count_above)(const K* keys, std::int64_t count, K bound);
  /// There must be a key below the bound.
  K (*best_below)(const K* keys, std::int64_t count, K bound);
  /// Sets each truth to whether its key is above `cut`, and returns how many keys equal `cut`.
  std::int64_t (*mark_above)(const K* keys, std::int64_t count, K cut, std::byte* truths);
  /// Gives each key the negated number of those in its set that beat it, or the lowest number if it
  /// is hidden or below `least`. It writes whole vectors.
  void (*rank)(const ShortSets<K>& sets, bool first_wins, K least, K* ranks);
};

template <typename K>
CutKernels<K> cut_kernels(Target target);

}  // namespace argpeak::cpu
