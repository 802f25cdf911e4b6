#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>
#include <type_traits>
#include <utility>

#include "core/arithmetic.h"
#include "cpu/keys/list_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/keys/list_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename K>
struct List {
  static constexpr K kLowest = std::numeric_limits<K>::min();
  /// Up to here, counting the keys above each one is quicker than sorting by digits.
  static constexpr std::int64_t kMostToCount = 14 * kLanes<K>;

  /// Visits the places of the keys that are at least `least`, in order. They are listed first, with
  /// few branches that depend on them.
  template <typename Visit>
  static HWY_INLINE void for_each_reaching(const K* keys, std::int64_t size, K least,
                                           const Visit& visit) {
    constexpr std::int64_t kWords = 16;
    constexpr std::int64_t kAtOnce = 4;
    for (std::int64_t first = 0; first < size; first += 64 * kWords) {
      std::array<std::uint64_t, kWords> words;
      std::array<std::uint16_t, kWords> starts;
      std::size_t found = 0;
      for (std::int64_t at = first; at < std::min(first + 64 * kWords, size); at += 64) {
        std::uint64_t below = 0;
#pragma GCC unroll 16
        for (std::int64_t i = 0; i < 64; i += kLanes<K>)
          below |= bits_of<K>(hn::Gt(splat<K>(least), hn::LoadU(Tag<K>(), keys + at + i))) << i;
        words[found] = ~below & UINT64_MAX >> std::max<std::int64_t>(at + 64 - size, 0);
        starts[found] = static_cast<std::uint16_t>(at - first);
        found += words[found] != 0 ? 1 : 0;
      }
      std::array<std::uint16_t, 64 * kWords + kAtOnce> places;
      std::uint16_t* end = places.data();
      for (std::size_t w = 0; w < found; ++w) {
        std::uint64_t left = words[w];
        std::uint16_t* next = std::exchange(end, end + std::popcount(left));
        for (; next < end; next += kAtOnce) {
#pragma GCC unroll 4
          for (std::int64_t i = 0; i < kAtOnce; ++i, left &= left - 1)
            next[i] = static_cast<std::uint16_t>(starts[w] + std::countr_zero(left));
        }
      }
      for (const std::uint16_t* place = places.data(); place < end; ++place) visit(first + *place);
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

  static HWY_INLINE void pad(const Entries<K>& list) {
    hn::StoreU(splat<K>(kLowest), Tag<K>(), list.keys + list.count);
  }

  /// Calls visit(keys, is_inside) for each vector.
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

  static Kept keep_between(K* keys, std::int64_t count, K low, K high) {
    Kept kept{};
    for_each_vector(keys, count, [&](Vector<K> key, auto is_inside) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
      const auto is_above = hn::And(is_inside, hn::Gt(key, splat<K>(high)));
      const auto is_outside = hn::Or(is_above, hn::Gt(splat<K>(low), key));
      kept.above += static_cast<std::int64_t>(hn::CountTrue(Tag<K>(), is_above));
      kept.inside += append_lanes<K>(key, hn::AndNot(is_outside, is_inside), keys + kept.inside);
    });
    return kept;
  }

  static constexpr std::int64_t kSampleSize = 16;

  static constexpr std::int64_t kFewKeys = 32;

  /// The k-th best of a few: the lowest that fewer than k are above.
  static HWY_INLINE K kth_by_counting(const K* keys, std::int64_t count, std::int64_t k) {
    const Vector<K> none = splat<K>(std::numeric_limits<K>::max());
    Vector<K> lowest = none;
    for_each_vector(keys, count, [&](Vector<K> key, auto is_inside) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
      Vector<K> room = splat<K>(k);
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < count; ++i)
        room = hn::Add(room, hn::VecFromMask(Tag<K>(), hn::Gt(splat<K>(keys[i]), key)));
      const auto is_kept = hn::And(is_inside, hn::Gt(room, splat<K>(0)));
      lowest = smaller_lanes(lowest, hn::IfThenElse(is_kept, key, none));
    });
    return hn::GetLane(hn::MinOfLanes(Tag<K>(), lowest));
  }

  /// Of a random sample, a little nearer the middle than the k-th, so that the smaller side holds
  /// that.
  static HWY_INLINE K pivot_for(const K* keys, std::int64_t count, std::int64_t k,
                                std::uint64_t& random) {
    if (count <= kFewKeys) return kth_by_counting(keys, count, k);
    std::array<K, kSampleSize + kLanes<K>> sample;
    for (K& key : std::span(sample.data(), kSampleSize)) {
      random = random * 6364136223846793005U + 1442695040888963407U;
      key = keys[static_cast<std::int64_t>(core::Wide{random >> 1} * count >> 63)];
    }
    const double share = static_cast<double>(k) / static_cast<double>(count);
    return kth_by_counting(sample.data(), kSampleSize, static_cast<std::int64_t>(2.5 + 13 * share));
  }

  static Selected<K> select(std::span<const K> keys, std::int64_t k, K* spare) {
    K* const higher = spare;
    K* const lower = spare + keys.size() + kSpareKeys;
    const K* rest = keys.data();
    auto random = std::uint64_t{reinterpret_cast<std::uintptr_t>(spare)};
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

  /// Each of about 3 k lanes takes the best of its own keys. The k-th of those is low enough.
  static K threshold_for(std::span<const K> keys, std::int64_t k, K* spare) {
    const Tag<K> d;
    const std::int64_t whole = std::ssize(keys) / kLanes<K> * kLanes<K>;
    const std::int64_t groups = std::min(core::round_up(3 * k, kLanes<K>), whole);
    if (groups <= k) return kLowest;
    for (std::int64_t lane = 0; lane < groups; lane += kLanes<K>) {
      Vector<K> best = hn::LoadU(d, &keys[lane]);
#pragma GCC unroll 2
      for (std::int64_t i = lane + groups; i < whole; i += groups)
        best = larger_lanes(best, hn::LoadU(d, &keys[i]));
      hn::StoreU(best, d, spare + lane);
    }
    if (groups <= kFewKeys) return kth_by_counting(spare, groups, k);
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

  /// They mostly arrive in order, or in reverse. `spare` is null, or has room for them all.
  static void order_ordinals(std::int64_t* begin, std::int64_t* end, std::int64_t* spare) {
    if (*begin > end[-1]) std::reverse(begin, end);
    if (std::is_sorted(begin, end)) return;
    const std::int64_t count = end - begin;
    if (spare == nullptr || count < 48) return std::sort(begin, end);
    // As their own keys, they come out highest first.
    if (List<std::int64_t>::sort_by_digits({begin, begin, count}, {spare, spare, count}).keys ==
        spare) {
      std::reverse_copy(spare, spare + count, begin);
    } else {
      std::reverse(begin, end);
    }
  }

  /// An entry's place is the number that are better, or equal and before it.
  static void sort_by_counting(const Entries<K> list, const Entries<K> to) {
    const Tag<K> d;
    pad(list);
    for (std::int64_t first = 0; first < list.count; first += kLanes<K>) {
      const std::int64_t end = std::min(first + kLanes<K>, list.count);
      const Vector<K> own = hn::LoadU(d, list.keys + first);
      Vector<K> places = splat<K>(first);
      Vector<K> later = hn::Zero(d);
      const auto counted = [&](Vector<K> sum, auto mask) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
        return HWY_TARGET == HWY_AVX3 ? hn::IfThenElse(mask, hn::Add(sum, splat<K>(1)), sum)
                                      : hn::Sub(sum, hn::VecFromMask(d, mask));
      };
      Vector<K> worse = hn::Zero(d);
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < first; ++i)
        worse = counted(worse, hn::Gt(own, splat<K>(list.keys[i])));
#pragma GCC unroll 4
      for (std::int64_t i = first; i < list.count; ++i)
        later = counted(later, hn::Gt(splat<K>(list.keys[i]), own));
      for (std::int64_t i = first; i + 1 < end; ++i) {
        places = counted(places, hn::AndNot(hn::FirstN(d, static_cast<std::size_t>(i - first + 1)),
                                            hn::Eq(splat<K>(list.keys[i]), own)));
      }
      std::array<K, kLanes<K>> lanes;
      hn::StoreU(hn::Sub(hn::Add(places, later), worse), d, lanes.data());
      for (std::int64_t i = first; i < end; ++i) {
        to.keys[lanes[i - first]] = list.keys[i];
        to.ordinals[lanes[i - first]] = list.ordinals[i];
      }
    }
  }

  /// The digits are those of a key's distance from the best, which has few.
  static Entries<K> sort_by_digits(Entries<K> list, Entries<K> spare) {
    using Distance = std::make_unsigned_t<K>;
    K best = kLowest;
    K worst = std::numeric_limits<K>::max();
    for (std::int64_t i = 0; i < list.count; ++i) {
      best = std::max(best, list.keys[i]);
      worst = std::min(worst, list.keys[i]);
    }
    const auto distance = [best](K key) {
      return static_cast<Distance>(best) - static_cast<Distance>(key);
    };
    const auto bits = static_cast<int>(std::bit_width(distance(worst)));
    constexpr int kMostBits = 11;
    const int widest = list.count < 1024 ? 9 : kMostBits;
    const int digit_bits = bits == 0 ? 1 : static_cast<int>(core::even_piece(bits, widest));
    const Distance mask = (Distance{1} << digit_bits) - 1;
    std::array<std::int64_t, 1 << kMostBits> next;
    for (int shift = 0; shift < bits; shift += digit_bits) {
      std::fill_n(next.begin(), mask + 1, 0);
      const std::int64_t count = list.count;
      for (std::int64_t i = 0; i < count; ++i) ++next[distance(list.keys[i]) >> shift & mask];
      std::exclusive_scan(next.begin(), next.begin() + mask + 1, next.begin(), std::int64_t{0});
      for (std::int64_t i = 0; i < count; ++i) {
        const K key = list.keys[i];
        const std::int64_t to = next[distance(key) >> shift & mask]++;
        spare.keys[to] = key;
        spare.ordinals[to] = list.ordinals[i];
      }
      std::swap(list, spare);
    }
    return list;
  }

  static Entries<K> sort(Entries<K> list, Entries<K> spare, bool is_in_order) {
    spare.count = list.count;
    const bool is_short = list.count <= kMostToCount;
    if (is_short) sort_by_counting(list, spare);
    const Entries<K> sorted = is_short ? spare : sort_by_digits(list, spare);
    std::int64_t* unused = sorted.ordinals == list.ordinals ? spare.ordinals : list.ordinals;
    for (std::int64_t begin = 0, end = 1; !is_in_order && begin < sorted.count; begin = end++) {
      while (end < sorted.count && sorted.keys[end] == sorted.keys[begin]) ++end;
      if (end - begin > 1) order_ordinals(sorted.ordinals + begin, sorted.ordinals + end, unused);
    }
    return sorted;
  }
};

template <typename K>
ListKernels<K> select_list_kernels() {
  return {List<K>::select, List<K>::keep_between, List<K>::threshold_for,
          List<K>::append, List<K>::keep_best,    List<K>::sort};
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
