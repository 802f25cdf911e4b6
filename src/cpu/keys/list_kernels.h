// The kernels of a Shortlist. Of equal keys, the one with the lower ordinal is better.
#pragma once

#include <cstdint>
#include <span>

#include "cpu/simd/targets.h"

namespace argpeak::cpu {

template <typename K>
struct Entries {
  K* keys;
  std::int64_t* ordinals;
  std::int64_t count;
};

/// The k-th largest of some keys. `above` counts the keys that are greater, and `reaching` those
/// that are greater or equal.
template <typename K>
struct Selected {
  K key;
  std::int64_t above;
  std::int64_t reaching;
};

/// These kernels work on whole vectors, so every array needs room for kSpareKeys extra entries.
template <typename K>
struct ListKernels {
  /// Finds the k-th largest key by quickselect, in expected linear time for any input. `spare`
  /// needs room for 2 * (keys.size() + kSpareKeys) keys.
  Selected<K> (*select)(std::span<const K> keys, std::int64_t k, K* spare);
  /// Gives a threshold that at least k keys reach and, unless their order is unlucky, few more. It
  /// is quicker than select(). `spare` needs room for 3 * (keys.size() + kSpareKeys) keys.
  K (*threshold_for)(std::span<const K> keys, std::int64_t k, K* spare);
  /// Appends the keys that are at least `least`. Key i has the ordinal first_ordinal + i *
  /// ordinal_step.
  void (*append)(Entries<K>& list, std::span<const K> keys, K least, std::int64_t first_ordinal,
                 std::int64_t ordinal_step);
  /// Shortens the list to its best k entries, without changing their order. The list must have more
  /// than k. Returns the worst key that was kept.
  K (*keep_best)(Entries<K>& list, std::int64_t k, K* spare_keys, std::int64_t* spare_ordinals);
  /// Sorts the list with the best entry first. The result lies in the arrays of either `list` or
  /// `spare`.
  Entries<K> (*sort)(Entries<K> list, Entries<K> spare);
};

template <typename K>
ListKernels<K> list_kernels(Target target);

}  // namespace argpeak::cpu
