// Finds the best key of many sets at once: down the lanes, or across them by a tree of shuffles.
// Highway includes this once for each target, so it has a toggle in place of a guard.
#if defined(ARGPEAK_CPU_TREE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_TREE_INL_H
#undef ARGPEAK_CPU_TREE_INL_H
#else
#define ARGPEAK_CPU_TREE_INL_H
#endif

#include <array>
#include <limits>

#include "core/arithmetic.h"
#include "cpu/keys/key-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// The best key of each group, where group g has the keys g, g + groups and so on. The groups fill
/// whole vectors, and it reads whole vectors.
template <typename K>
HWY_INLINE void fold_into_groups(const K* keys, std::int64_t length, std::int64_t groups,
                                 K* maxima) {
  for (std::int64_t group = 0; group < groups; group += kLanes<K>) {
    Vector<K> best = lowest_keys<K>();
#pragma GCC unroll 2
    for (std::int64_t i = group; i < length; i += groups)
      best = larger_lanes(best, hn::LoadU(Tag<K>(), keys + i));
    hn::StoreU(best, Tag<K>(), maxima + group);
  }
}

/// Halves the lanes that each set has: the sets of `low`, then those of `high`. Within a 16-byte
/// block, sets are interleaved instead, which is cheaper on every target.
template <typename Key, std::int64_t kSetBytes>
HWY_INLINE typename Key::V merge_pair(typename Key::V low, typename Key::V high) {
  const Tag<typename Key::T> d;
#if HWY_TARGET == HWY_SCALAR
  return Key::larger(low, high);
#else
  if constexpr (kSetBytes <= 16) {
    return Key::larger(hn::InterleaveLower(d, low, high), hn::InterleaveUpper(d, low, high));
  } else {
    const Tag<std::uint64_t> words;
    const auto a = hn::BitCast(words, low);
    const auto b = hn::BitCast(words, high);
    return Key::larger(hn::BitCast(d, hn::ConcatEven(words, b, a)),
                       hn::BitCast(d, hn::ConcatOdd(words, b, a)));
  }
#endif
}

/// One vector in which each of several sets has kSetBytes left.
template <typename Key, std::int64_t kSetBytes>
HWY_INLINE typename Key::V merge_sets(const typename Key::V* sets) {
  using T = typename Key::T;
  if constexpr (kSetBytes == kVectorBytes<T>) {
    return *sets;
  } else {
    // Interleaving pairs sets half a block's lanes apart; concatenating, whole blocks apart.
    constexpr std::int64_t kApart = kSetBytes < 16
                                        ? kSetBytes / kWidth<T>
                                        : kVectorBytes<T> / (2 * kSetBytes) * (16 / kWidth<T>);
    return merge_pair<Key, 2 * kSetBytes>(merge_sets<Key, 2 * kSetBytes>(sets),
                                          merge_sets<Key, 2 * kSetBytes>(sets + kApart));
  }
}

template <typename Key, std::size_t kCount>
HWY_NOINLINE typename Key::V best_of_each(std::array<typename Key::V, kCount>& sets,
                                          std::int64_t count) {
  for (std::int64_t i = count; i < kLanes<typename Key::T>; ++i) sets[i] = sets[0];
  return merge_sets<Key, kWidth<typename Key::T>>(sets.data());
}

/// Up to a vector's worth of sets, each folded into a vector of keys and a vector of marks.
template <typename Key>
struct Batch {
  using T = typename Key::T;
  using V = Vector<T>;

  HWY_INLINE void write_best_keys(std::int64_t count, std::byte* best) {
    const V winners = best_of_each<Key>(keys, count);
    Key::notice_nan(winners);
    store_vector<T>(winners, best);
  }

  /// For each set, the largest mark among the lanes that hold its best key.
  HWY_INLINE V best_marks(std::int64_t count, const std::byte* best) {
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < count; ++i) {
      const auto holds_best = Key::equal(keys[i], splat<T>(core::load<T>(best + i * kWidth<T>)));
      marks[i] = hn::IfThenElse(holds_best, marks[i], splat<T>(-std::numeric_limits<T>::max()));
    }
    return best_of_each<VectorKey<T, KeyKind::integer>>(marks, count);
  }

  std::array<V, kLanes<T>> keys;
  std::array<V, kLanes<T>> marks;
};

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
