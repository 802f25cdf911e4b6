// The kernels that select from and sort a list of keys with their ordinals (the positions that
// settle ties). Selection is a vectorised quickselect. Short lists are sorted by a bitonic network,
// and long ones by radix. A key "reaches" a threshold if it is greater or equal.

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>
#include <type_traits>
#include <utility>

#include "core/arithmetic.h"
#include "cpu/keys/list_kernels.h"
#include "cpu/keys/random.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/keys/list_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/keys/bitonic-inl.h"
#include "cpu/keys/tree-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename K>
struct List {
  static constexpr K kLowest = std::numeric_limits<K>::min();
  /// Lists up to this length are quicker to sort with the bitonic network than by radix.
  static constexpr std::int64_t kMostByNetwork = 256 * kLanes<std::int32_t>;

  /// Calls visit(i), in order, for each key i that is at least `least`. It first lists the groups
  /// of four vectors that have such a key, and then the positions within those groups, so that no
  /// branch depends on a single key.
  template <typename Visit>
  static HWY_INLINE void for_each_reaching(const K* keys, std::int64_t size, K least,
                                           const Visit& visit) {
    const Tag<K> d;
    constexpr std::int64_t kGroup = 4 * kLanes<K>;
    constexpr std::int64_t kBatch = 1024;
    const auto reaches = [&](Vector<K> key) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
      return hn::Not(hn::Gt(splat<K>(least), key));
    };
    for (std::int64_t first = 0; first < size; first += kBatch, keys += kBatch) {
      const std::int64_t count = std::min(kBatch, size - first);
      std::array<K, kBatch / kGroup> groups;
      K* groups_end = groups.data();
      for (std::int64_t at = 0; at < count; at += kGroup) {
        Vector<K> best = hn::LoadU(d, keys + at);
#pragma GCC unroll 4
        for (std::int64_t i = kLanes<K>; i < kGroup; i += kLanes<K>)
          best = larger_lanes(best, hn::LoadU(d, keys + at + i));
        *groups_end = static_cast<K>(at);
        groups_end += hn::AllFalse(d, reaches(best)) ? 0 : 1;
      }
      std::array<K, kBatch + kLanes<K>> places;
      K* end = places.data();
      for (const K* group = groups.data(); group < groups_end; ++group) {
#pragma GCC unroll 4
        for (std::int64_t i = 0; i < kGroup; i += kLanes<K>) {
          const Vector<K> place = hn::Add(splat<K>(*group), hn::Iota(d, static_cast<K>(i)));
          const auto is_inside = hn::Gt(splat<K>(count), place);
          end += append_lanes<K>(place,
                                 hn::And(is_inside, reaches(hn::LoadU(d, keys + *group + i))), end);
        }
      }
#pragma GCC unroll 2
      for (const K* place = places.data(); place < end; ++place) visit(first + *place);
    }
  }

  static void append(Entries<K>& given, std::span<const K> keys, K least,
                     std::int64_t first_ordinal, std::int64_t ordinal_step) {
    Entries<K> list = given;
    for_each_reaching(keys.data(), std::ssize(keys), least,
                      [&](std::int64_t i) ARGPEAK_INLINE_LAMBDA {
                        list.keys[list.count] = keys[i];
                        list.ordinals[list.count++] = first_ordinal + i * ordinal_step;
                      });
    given.count = list.count;
  }

  /// Calls visit(keys, is_inside) for each vector of keys. `is_inside` is false in the lanes past
  /// `count`.
  template <typename Visit>
  static HWY_INLINE void for_each_vector(const K* keys, std::int64_t count, const Visit& visit) {
    const Tag<K> d;
    std::int64_t i = 0;
#pragma GCC unroll 2
    for (; i + kLanes<K> <= count; i += kLanes<K>)
      visit(hn::LoadU(d, keys + i), hn::FirstN(d, kLanes<K>));
    if (i < count)
      visit(hn::LoadU(d, keys + i), hn::FirstN(d, static_cast<std::size_t>(count - i)));
  }

  static constexpr std::int64_t kSampleSize = 16;

  static constexpr std::int64_t kFewKeys = 16 * kLanes<K>;

  static HWY_INLINE K kth_of_few(const K* keys, std::int64_t count, std::int64_t k) {
    alignas(kCacheLine) std::array<K, kFewKeys> sorted;
    for (std::int64_t i = 0; i < count; i += kLanes<K>)
      hn::Store(hn::LoadU(Tag<K>(), keys + i), Tag<K>(), &sorted[i]);
    Bitonic<K>::sort(sorted.data(), count);
    return sorted[count - k];
  }

  /// Chooses quickselect's pivot from a random sample. It aims a little nearer the median than the
  /// k-th key, so that the k-th key probably falls on the smaller side of the pivot. For few keys
  /// it returns the k-th key itself.
  static HWY_INLINE K pivot_for(const K* keys, std::int64_t count, std::int64_t k,
                                RandomPlaces& random) {
    if (count <= kFewKeys) return kth_of_few(keys, count, k);
    std::array<K, kSampleSize + kLanes<K>> sample;
    for (K& key : std::span(sample.data(), kSampleSize)) key = keys[random.below(count)];
    const double share = static_cast<double>(k) / static_cast<double>(count);
    // The rank runs from 2 to kSampleSize - 1, so the pivot is never the sample's best or worst.
    const auto rank = static_cast<std::int64_t>(2.5 + (kSampleSize - 3) * share);
    return kth_of_few(sample.data(), kSampleSize, rank);
  }

  static Selected<K> select(std::span<const K> keys, std::int64_t k, K* spare) {
    K* const higher = spare;
    K* const lower = spare + keys.size() + kSpareKeys;
    const K* rest = keys.data();
    RandomPlaces random;
    for (std::int64_t count = std::ssize(keys), before = 0;;) {
      const K pivot = pivot_for(rest, count, k - before, random);
      std::int64_t above = 0;
      std::int64_t below = 0;
      for_each_vector(rest, count,
                      [&](Vector<K> key, auto is_inside) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
                        above += append_lanes<K>(
                            key, hn::And(is_inside, hn::Gt(key, splat<K>(pivot))), higher + above);
                        below += append_lanes<K>(
                            key, hn::And(is_inside, hn::Gt(splat<K>(pivot), key)), lower + below);
                      });
      const std::int64_t reaching = before + count - below;
      if (before + above < k && k <= reaching) return {pivot, before + above, reaching};
      rest = k <= reaching ? higher : lower;
      count = k <= reaching ? above : below;
      before = k <= reaching ? before : reaching;
    }
  }

  /// Deals the keys into about 2.5 k groups and takes the best of each. The k-th largest of those
  /// maxima is a valid threshold, because k different groups have a key that reaches it.
  static K threshold_for(std::span<const K> keys, std::int64_t k, K* spare) {
    const std::int64_t whole = std::ssize(keys) / kLanes<K> * kLanes<K>;
    const std::int64_t groups = std::min(core::round_up(5 * k / 2, kLanes<K>), whole);
    if (groups <= k) return kLowest;
    fold_into_groups(keys.data(), whole, groups, spare);
    if (groups <= kFewKeys) return kth_of_few(spare, groups, k);
    return select({spare, static_cast<std::size_t>(groups)}, k, spare + groups + kSpareKeys).key;
  }

  static K keep_best(Entries<K>& given, std::int64_t k, K* spare_keys,
                     std::int64_t* spare_ordinals) {
    const Entries<K> list = given;
    const Selected<K> found =
        select({list.keys, static_cast<std::size_t>(list.count)}, k, spare_keys);
    const K cut = found.key;
    std::int64_t last_ordinal = INT64_MAX;
    if (found.reaching != k) {
      std::int64_t ties = 0;
      for_each_reaching(list.keys, list.count, cut, [&](std::int64_t i) ARGPEAK_INLINE_LAMBDA {
        spare_ordinals[ties] = list.ordinals[i];
        ties += list.keys[i] == cut;
      });
      order_ordinals(spare_ordinals, spare_ordinals + ties, nullptr);
      last_ordinal = spare_ordinals[k - found.above - 1];
    }
    std::int64_t kept = 0;
    for_each_reaching(list.keys, list.count, cut, [&](std::int64_t i) ARGPEAK_INLINE_LAMBDA {
      const K key = list.keys[i];
      const std::int64_t ordinal = list.ordinals[i];
      if (ordinal > last_ordinal && key == cut) return;
      list.keys[kept] = key;
      list.ordinals[kept++] = ordinal;
    });
    given.count = k;
    return cut;
  }

  /// Sorts ordinals in ascending order. They usually arrive sorted or reversed, so those cases are
  /// checked first. `spare` is either null or has room for all of them.
  static void order_ordinals(std::int64_t* begin, std::int64_t* end, std::int64_t* spare) {
    if (*begin > end[-1]) std::reverse(begin, end);
    if (std::is_sorted(begin, end)) return;
    const std::int64_t count = end - begin;
    // Sorting by digits first clears a table of counts, which a few ordinals do not repay.
    constexpr std::int64_t kFewOrdinals = 48;
    if (spare == nullptr || count < kFewOrdinals) return std::sort(begin, end);
    // Sort the ordinals as if they were keys. That puts the highest first, so the result is
    // reversed.
    if (List<std::int64_t>::sort_by_digits({begin, begin, count}, {spare, spare, count}).keys ==
        spare) {
      std::reverse_copy(spare, spare + count, begin);
    } else {
      std::reverse(begin, end);
    }
  }

  /// The range of a list's keys. The sorts work on each key's distance below the best key, because
  /// that usually has far fewer bits than the key. `bits` is the width of the largest distance.
  struct Spread {
    using Distance = std::make_unsigned_t<K>;

    HWY_INLINE explicit Spread(const Entries<K>& list) {
      Vector<K> high = splat<K>(list.keys[0]);
      Vector<K> low = high;
      for_each_vector(list.keys, list.count,
                      [&](Vector<K> key, auto is_inside) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
                        high = larger_lanes(high, hn::IfThenElse(is_inside, key, high));
                        low = smaller_lanes(low, hn::IfThenElse(is_inside, key, low));
                      });
      best = hn::GetLane(hn::MaxOfLanes(Tag<K>(), high));
      bits = static_cast<int>(std::bit_width(distance(hn::GetLane(hn::MinOfLanes(Tag<K>(), low)))));
    }

    Distance distance(K key) const {
      return static_cast<Distance>(best) - static_cast<Distance>(key);
    }

    K best;
    int bits;
  };

  /// Sorts `list` into `to`. Each entry is packed into 31 bits: the top bits of its distance from
  /// the best key, and then its position in the list. The network sorts those words, and an
  /// insertion sort corrects entries that differ only in the dropped bits. Returns false if that
  /// takes too many moves.
  static HWY_NOINLINE bool sort_by_network(const Entries<K> list, const Entries<K> to) {
    const Spread spread(list);
    const auto place_bits =
        static_cast<int>(std::bit_width(static_cast<std::uint64_t>(list.count - 1)));
    const int dropped = std::max(spread.bits + place_bits - 31, 0);
    alignas(kCacheLine) std::array<std::int32_t, kMostByNetwork> words;
    const auto padded = static_cast<std::int32_t>(core::round_up(list.count, kLanes<std::int32_t>));
    for (std::int32_t i = 0; i < padded; ++i) {
      const auto rough = static_cast<std::uint32_t>(spread.distance(list.keys[i]) >> dropped);
      words[i] = static_cast<std::int32_t>(rough << place_bits) | i;
    }
    Bitonic<std::int32_t>::sort(words.data(), list.count);
    std::int64_t moves_left = list.count + 256;
    for (std::int64_t i = 0; i < list.count; ++i) {
      const std::int32_t from = words[i] & ((1 << place_bits) - 1);
      const K key = list.keys[from];
      std::int64_t at = i;
      for (; HWY_UNLIKELY(at > 0 && to.keys[at - 1] < key); --at) {
        if (--moves_left < 0) return false;
        to.keys[at] = to.keys[at - 1];
        to.ordinals[at] = to.ordinals[at - 1];
      }
      to.keys[at] = key;
      to.ordinals[at] = list.ordinals[from];
    }
    return true;
  }

  static HWY_NOINLINE Entries<K> sort_by_digits(Entries<K> list, Entries<K> spare) {
    const Spread spread(list);
    const int bits = spread.bits;
    constexpr int kMostBits = 11;
    // A short list gets narrower digits, so that the table of counts is not larger than the list.
    const int widest = list.count < 1024 ? 9 : kMostBits;
    const int digit_bits = bits == 0 ? 1 : static_cast<int>(core::even_piece(bits, widest));
    const auto mask = (typename Spread::Distance{1} << digit_bits) - 1;
    std::array<std::int64_t, 1 << kMostBits> next;
    for (int shift = 0; shift < bits; shift += digit_bits) {
      std::fill_n(next.begin(), mask + 1, 0);
      const std::int64_t count = list.count;
      for (std::int64_t i = 0; i < count; ++i)
        ++next[spread.distance(list.keys[i]) >> shift & mask];
      std::exclusive_scan(next.begin(), next.begin() + mask + 1, next.begin(), std::int64_t{0});
      for (std::int64_t i = 0; i < count; ++i) {
        const K key = list.keys[i];
        const std::int64_t to = next[spread.distance(key) >> shift & mask]++;
        spare.keys[to] = key;
        spare.ordinals[to] = list.ordinals[i];
      }
      std::swap(list, spare);
    }
    return list;
  }

  static Entries<K> sort(Entries<K> list, Entries<K> spare) {
    spare.count = list.count;
    if (list.count < 2) return list;
    std::int64_t falls = 0;
    for (std::int64_t i = 1; i < list.count; ++i) falls += list.ordinals[i] < list.ordinals[i - 1];
    const bool is_done = list.count <= kMostByNetwork && sort_by_network(list, spare);
    const Entries<K> sorted = is_done ? spare : sort_by_digits(list, spare);
    std::int64_t* unused = sorted.ordinals == list.ordinals ? spare.ordinals : list.ordinals;
    for (std::int64_t begin = 0, end = 1; falls > 0 && begin < sorted.count; begin = end++) {
      while (end < sorted.count && sorted.keys[end] == sorted.keys[begin]) ++end;
      if (end - begin > 1) order_ordinals(sorted.ordinals + begin, sorted.ordinals + end, unused);
    }
    return sorted;
  }
};

template <typename K>
ListKernels<K> select_list_kernels() {
  return {List<K>::select, List<K>::threshold_for, List<K>::append, List<K>::keep_best,
          List<K>::sort};
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

template <typename K>
ListKernels<K> list_kernels(Target target) {
  return ARGPEAK_DISPATCH(target, select_list_kernels<K>)();
}

template ListKernels<std::int32_t> list_kernels(Target);
template ListKernels<std::int64_t> list_kernels(Target);

}  // namespace argpeak::cpu
#endif
