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

/// The k-th best of some keys, and how many are above it and at least it.
template <typename K>
struct Selected {
  K key;
  std::int64_t above;
  std::int64_t reaching;
};

/// All may read and write kSpareKeys beyond the keys.
template <typename K>
struct ListKernels {
  /// In linear time for any keys. `spare` has room for them all, with kSpareKeys more, twice.
  Selected<K> (*select)(std::span<const K> keys, std::int64_t k, K* spare);
  /// A key that at least k of them reach and, for most orders, few more. `spare` has room for them
  /// all, with kSpareKeys more, three times.
  K (*threshold_for)(std::span<const K> keys, std::int64_t k, K* spare);
  /// Appends the keys that are at least `least`. Key i has the ordinal first_ordinal + i *
  /// ordinal_step.
  void (*append)(Entries<K>& list, std::span<const K> keys, K least, std::int64_t first_ordinal,
                 std::int64_t ordinal_step);
  /// Keeps the best k, fewer than there are, in their order. Returns the worst key of those.
  K (*keep_best)(Entries<K>& list, std::int64_t k, K* spare_keys, std::int64_t* spare_ordinals);
  /// Best first. The result lies in one of the two lists' arrays.
  Entries<K> (*sort)(Entries<K> list, Entries<K> spare);
};

template <typename K>
ListKernels<K> list_kernels(Target target);

}  // namespace argpeak::cpu
