// Finds the largest "key" (a number that ranks an element: see core/key.h) of many sets at once.
//
// Finding the largest of the slots ("lanes") of one SIMD vector takes several shuffles. With as
// many vectors as there are lanes, one for each set, a tree can share those shuffles. Each level of
// the tree turns two vectors into one, in which each set has half as many candidates. In the last
// vector, lane i holds the best key of set i.
//
// Highway includes this file once for each instruction set, so it has a toggle in place of an
// include guard.
#if defined(ARGPEAK_CPU_TREE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_TREE_INL_H
#undef ARGPEAK_CPU_TREE_INL_H
#else
#define ARGPEAK_CPU_TREE_INL_H
#endif

#include <array>
#include <cassert>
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
  assert(groups % kLanes<K> == 0);
  for (std::int64_t group = 0; group < groups; group += kLanes<K>) {
    Vector<K> best = lowest_keys<K>();
#pragma GCC unroll 2
    for (std::int64_t i = group; i < length; i += groups)
      best = larger_lanes(best, hn::LoadU(Tag<K>(), keys + i));
    hn::StoreU(best, Tag<K>(), maxima + group);
  }
}

/// One level of the tree. `low` and `high` each hold candidates for one or more sets, kSetBytes
/// bytes of them for each set. The result holds the sets of both vectors, with half as many
/// candidates each. Once a set's candidates fit in 16 bytes, the two vectors are interleaved rather
/// than concatenated, because shuffles within 16 bytes are cheaper on every instruction set.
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
    // kApart is the distance in `sets` between the two subtrees that this level merges. It is
    // chosen to undo the reordering of lanes by merge_pair(), so that set i ends up in lane i. For
    // 8 lanes of 4 bytes, the first level merges sets 4 apart (0 with 4, 1 with 5 and so on), the
    // second merges those pairs 2 apart, and the last merges the even sets with the odd ones.
    constexpr std::int64_t kApart = kSetBytes < 16
                                        ? kSetBytes / kWidth<T>
                                        : kVectorBytes<T> / (2 * kSetBytes) * (16 / kWidth<T>);
    return merge_pair<Key, 2 * kSetBytes>(merge_sets<Key, 2 * kSetBytes>(sets),
                                          merge_sets<Key, 2 * kSetBytes>(sets + kApart));
  }
}

/// Gives a vector whose lane i is the best key in sets[i], for each i below `count`. The entries of
/// `sets` from `count` on are overwritten with copies of sets[0], so that the tree reads no
/// uninitialised data.
template <typename Key, std::size_t kCount>
HWY_NOINLINE typename Key::V best_of_each(std::array<typename Key::V, kCount>& sets,
                                          std::int64_t count) {
  for (std::int64_t i = count; i < kLanes<typename Key::T>; ++i) sets[i] = sets[0];
  return merge_sets<Key, kWidth<typename Key::T>>(sets.data());
}

/// The input of one tree: up to as many sets as a vector has lanes. For set i, keys[i] holds its
/// candidate keys, and marks[i] holds a "mark" for each candidate, which is a number that says
/// where in the set the candidate was found.
template <typename Key>
struct Batch {
  using T = typename Key::T;
  using V = Vector<T>;

  HWY_INLINE void write_best_keys(std::int64_t count, std::byte* best) {
    const V winners = best_of_each<Key>(keys, count);
    Key::notice_nan(winners);
    store_vector<T>(winners, best);
  }

  /// Gives a vector whose lane i is the mark of set i's best key. If several candidates have that
  /// key, the largest mark is chosen. `best` is the output of write_best_keys().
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
