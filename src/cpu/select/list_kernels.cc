#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>
#include <type_traits>
#include <utility>

#include "cpu/select/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/select/list_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename K>
struct List {
  static constexpr K kLowest = std::numeric_limits<K>::min();
  /// Up to here, counting the keys above each one is quicker than sorting by digits.
  static constexpr std::int64_t kMostToCount = 16 * kLanes<K>;

  /// Visits the places of the keys that are at least `least`, in order.
  template <typename Visit>
  static HWY_INLINE void for_each_reaching(const K* keys, std::int64_t size, K least,
                                           const Visit& visit) {
    for (std::int64_t first = 0; first < size; first += 64) {
      const std::int64_t batch = std::min<std::int64_t>(size - first, 64);
      std::uint64_t below = 0;
      for (std::int64_t i = 0; i < batch; i += kLanes<K>) {
        below |= bits_of<K>(hn::Gt(splat<K>(least), hn::LoadU(Tag<K>(), keys + first + i))) << i;
      }
      for (std::uint64_t left = ~below & UINT64_MAX >> (64 - batch); left != 0; left &= left - 1)
        visit(first + std::countr_zero(left));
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

  /// count_above() reads whole vectors.
  static HWY_INLINE void pad(const Entries<K>& list) {
    hn::StoreU(splat<K>(kLowest), Tag<K>(), list.keys + list.count);
  }

  static HWY_INLINE std::int64_t count_above(const Entries<K>& list, K key) {
    std::size_t count = 0;
    for (std::int64_t i = 0; i < list.count; i += kLanes<K>) {
      count += hn::CountTrue(Tag<K>(), hn::Gt(hn::LoadU(Tag<K>(), list.keys + i), splat<K>(key)));
    }
    return static_cast<std::int64_t>(count);
  }

  /// Finds the cut by bisection, whose cost does not depend on the keys' order.
  static K keep_best(Entries<K>& given, std::int64_t k, std::int64_t* spare_ordinals) {
    const Entries<K> list = given;
    K cut = std::numeric_limits<K>::max();
    K high = kLowest;
    for (std::int64_t i = 0; i < list.count; ++i) {
      cut = std::min(cut, list.keys[i]);
      high = std::max(high, list.keys[i]);
    }
    pad(list);
    // `reaching` keys are at least `cut`, and `above` keys, fewer than k, are above `high`.
    std::int64_t reaching = list.count;
    std::int64_t above = 0;
    while (cut < high && reaching != k) {
      const K middle = std::midpoint(cut, high);
      const std::int64_t count = count_above(list, middle);
      const bool is_enough = count >= k;
      cut = is_enough ? middle + 1 : cut;
      reaching = is_enough ? count : reaching;
      high = is_enough ? high : middle;
      above = is_enough ? above : count;
    }

    std::int64_t last_ordinal = INT64_MAX;
    if (reaching != k) {
      std::int64_t ties = 0;
      for_each_reaching(list.keys, list.count, cut, [&](std::int64_t i) ARGPEAK_INLINE_LAMBDA {
        spare_ordinals[ties] = list.ordinals[i];
        ties += list.keys[i] == cut;
      });
      order_ordinals(spare_ordinals, spare_ordinals + ties);
      last_ordinal = spare_ordinals[k - above - 1];
    }
    std::int64_t kept = 0;
    K worst = std::numeric_limits<K>::max();
    for_each_reaching(list.keys, list.count, cut, [&](std::int64_t i) ARGPEAK_INLINE_LAMBDA {
      const K key = list.keys[i];
      const std::int64_t ordinal = list.ordinals[i];
      if (ordinal > last_ordinal && key == cut) return;
      list.keys[kept] = key;
      list.ordinals[kept++] = ordinal;
      worst = std::min(worst, key);
    });
    given.count = k;
    return worst;
  }

  /// They mostly arrive in order, or in reverse.
  static void order_ordinals(std::int64_t* begin, std::int64_t* end) {
    if (*begin > end[-1]) std::reverse(begin, end);
    if (!std::is_sorted(begin, end)) std::sort(begin, end);
  }

  static void sort_by_counting(const Entries<K> list, const Entries<K> to) {
    std::array<std::uint16_t, kMostToCount> equals{};
    pad(list);
    for (std::int64_t i = 0; i < list.count; ++i) {
      const std::int64_t above = count_above(list, list.keys[i]);
      const std::int64_t place = above + equals[above]++;
      to.keys[place] = list.keys[i];
      to.ordinals[place] = list.ordinals[i];
    }
  }

  static Entries<K> sort_by_digits(Entries<K> list, Entries<K> spare) {
    const auto digit = [](K key, std::size_t place) {
      const auto descending = static_cast<std::make_unsigned_t<K>>(key ^ ~kLowest);
      return static_cast<std::uint8_t>(descending >> 8 * place);
    };
    std::array<std::array<std::int64_t, 256>, sizeof(K)> counts{};
    for (std::int64_t i = 0; i < list.count; ++i) {
      for (std::size_t place = 0; place < sizeof(K); ++place)
        ++counts[place][digit(list.keys[i], place)];
    }
    for (std::size_t place = 0; place < sizeof(K); ++place) {
      std::array<std::int64_t, 256>& next = counts[place];
      if (next[digit(list.keys[0], place)] == list.count) continue;
      std::exclusive_scan(next.begin(), next.end(), next.begin(), std::int64_t{0});
      for (std::int64_t i = 0; i < list.count; ++i) {
        const std::int64_t to = next[digit(list.keys[i], place)]++;
        spare.keys[to] = list.keys[i];
        spare.ordinals[to] = list.ordinals[i];
      }
      std::swap(list, spare);
    }
    return list;
  }

  static Entries<K> sort(Entries<K> list, Entries<K> spare) {
    spare.count = list.count;
    const bool is_short = list.count <= kMostToCount;
    if (is_short) sort_by_counting(list, spare);
    const Entries<K> sorted = is_short ? spare : sort_by_digits(list, spare);
    for (std::int64_t begin = 0, end = 1; begin < sorted.count; begin = end++) {
      while (end < sorted.count && sorted.keys[end] == sorted.keys[begin]) ++end;
      if (end - begin > 1) order_ordinals(sorted.ordinals + begin, sorted.ordinals + end);
    }
    return sorted;
  }
};

template <typename K>
ListKernels<K> select_list_kernels() {
  return {List<K>::append, List<K>::keep_best, List<K>::sort};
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
