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

/// Deals the keys into `groups` groups and writes the best of each to `maxima`. Group g has the
/// keys g, g + groups and so on. `groups` must be a multiple of the vector length, and `keys` is
/// read in whole vectors.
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

/// One level of the tree. `low` and `high` each hold several sets, with kSetBytes of candidates for
/// each. The result holds the sets of both, with half as many candidates each. Once a set fits in
/// 16 bytes, the sets are interleaved rather than concatenated, which is cheaper on every target.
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

/// Merges several of `sets`, which have one vector each, into a single vector in which each set has
/// kSetBytes of candidates left.
template <typename Key, std::int64_t kSetBytes>
HWY_INLINE typename Key::V merge_sets(const typename Key::V* sets) {
  using T = typename Key::T;
  if constexpr (kSetBytes == kVectorBytes<T>) {
    return *sets;
  } else {
    // Choose the two halves so that set i ends up in lane i. A level that interleaves must pair
    // sets within one 16-byte block of the result, and a level that concatenates must pair sets
    // that are whole blocks apart.
    constexpr std::int64_t kApart = kSetBytes < 16
                                        ? kSetBytes / kWidth<T>
                                        : kVectorBytes<T> / (2 * kSetBytes) * (16 / kWidth<T>);
    return merge_pair<Key, 2 * kSetBytes>(merge_sets<Key, 2 * kSetBytes>(sets),
                                          merge_sets<Key, 2 * kSetBytes>(sets + kApart));
  }
}

/// Gives a vector whose lane i is the best key in sets[i]. It overwrites the unused entries from
/// `count` on.
template <typename Key, std::size_t kCount>
HWY_NOINLINE typename Key::V best_of_each(std::array<typename Key::V, kCount>& sets,
                                          std::int64_t count) {
  for (std::int64_t i = count; i < kLanes<typename Key::T>; ++i) sets[i] = sets[0];
  return merge_sets<Key, kWidth<typename Key::T>>(sets.data());
}

/// As many sets as a vector has lanes, or fewer. Each set has been reduced to a vector of candidate
/// keys, and a vector of "marks" that say where each candidate was found.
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
