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

template <typename K>
struct ListKernels {
  /// A key that at least k of them reach and, for most orders, few more. `spare` has room for them
  /// all.
  K (*threshold_for)(std::span<const K> keys, std::int64_t k, K* spare);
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

template <typename K>
ListKernels<K> list_kernels(Target target);

}  // namespace argpeak::cpu
