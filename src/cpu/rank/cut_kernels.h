// Vector kernels that count, search, rank and mark keys, for kth, topk_mask and the quantiles.
//
// A "key" is an integer of type K that is larger for a better element (core/key.h). A "set" is the
// elements that are ranked against each other, and its "members" are those elements, numbered from
// 0. A member is "hidden" if the `where` mask excludes it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// `count` keys to be ranked, which belong to sets of `size` members each. keys[i] is member number
/// places[i] of its set, and that set's next member is keys[i + step]. For example, adjacent sets
/// of three have a step of 1 and the places 0, 1, 2, 0, 1, 2 and so on.
///
/// The kernel loads up to size * step entries before and after the `count` keys, so that memory
/// must be readable, in `allowed` too.
template <typename K>
struct ShortSets {
  const K* keys;
  const K* places;
  /// Null if there is no `where` mask. Otherwise it has an entry for each key: -1 (all bits set) if
  /// the mask allows that member, and 0 if the mask hides it.
  const K* allowed;
  std::int64_t count;
  std::int64_t step;
  std::int64_t size;
};

template <typename K>
struct CutKernels {
  std::int64_t (*count_above)(const K* keys, std::int64_t count, K bound);
  /// Returns the largest key that is less than `bound`. There must be such a key.
  K (*best_below)(const K* keys, std::int64_t count, K bound);
  /// Sets the bool truths[i] to whether keys[i] is above `cut`. Returns how many keys equal `cut`.
  std::int64_t (*mark_above)(const K* keys, std::int64_t count, K cut, std::byte* truths);
  /// Sets ranks[i] to minus the number of members that beat keys[i] in its set: 0 for the best
  /// member, -1 for the second best, and so on. `first_wins` says whether the first or the last of
  /// equal keys is better. A member that is hidden, or whose key is below `least`, gets the lowest
  /// value of K instead. The kernel writes whole vectors, so `ranks` needs spare room at its end.
  void (*rank)(const ShortSets<K>& sets, bool first_wins, K least, K* ranks);
};

template <typename K>
CutKernels<K> cut_kernels(Target target);

}  // namespace argpeak::cpu
