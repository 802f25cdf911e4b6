// The kernels for a reduction that divides one axis into "sets", such as windows or labelled
// groups, and gives a result for each set. merge_kernels.h describes each kernel.
//
// An "entry" is an element's "key", an integer that is largest for the best element, with a
// "priority" that settles ties. Merging two entries keeps the better one. A table of entries has a
// row for each position or set, and a column for each "line" (a 1-D slice of the input along the
// axis). `pitch` is the length of a row, and is 1 for a single line.

#include "cpu/sets/merge_kernels.h"

#include <algorithm>
#include <cassert>
#include <limits>
#include <type_traits>

#include "core/arithmetic.h"
#include "cpu/keys/writer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/sets/merge_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/keys/key-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename K, bool kPriorities>
struct EntryVector {
  static HWY_INLINE EntryVector none() { return {lowest_keys<K>(), splat<K>(0)}; }
  static HWY_INLINE EntryVector at(EntryRows<K> entries, std::int64_t i) {
    return {hn::LoadU(Tag<K>(), entries.keys + i),
            kPriorities ? hn::LoadU(Tag<K>(), entries.priorities + i) : splat<K>(0)};
  }

  HWY_INLINE void store(EntryRows<K> entries, std::int64_t i) const {
    hn::StoreU(key, Tag<K>(), entries.keys + i);
    if (kPriorities) hn::StoreU(priority, Tag<K>(), entries.priorities + i);
  }

  HWY_INLINE EntryVector merged(const EntryVector& other) const {
    if (!kPriorities) return {larger_lanes(key, other.key), priority};
    return {larger_lanes(key, other.key),
            larger_lanes(hn::IfThenZeroElse(hn::Gt(other.key, key), priority),
                         hn::IfThenZeroElse(hn::Gt(key, other.key), other.priority))};
  }

  Vector<K> key;
  Vector<K> priority;
};

/// An entry packed into one integer, with the key above the priority. Merging two is then a plain
/// maximum, without a branch.
template <typename K, bool kPriorities>
struct PackedEntry {
  using Bits = std::conditional_t<!kPriorities, K,
                                  std::conditional_t<sizeof(K) == 4, std::int64_t, core::Wide>>;
  static constexpr int kShift = kPriorities ? 8 * sizeof(K) : 0;

  static HWY_INLINE PackedEntry none() { return {Bits{std::numeric_limits<K>::min()} << kShift}; }
  static HWY_INLINE PackedEntry at(EntryRows<K> entries, std::int64_t i) {
    const auto priority =
        static_cast<std::make_unsigned_t<K>>(kPriorities ? entries.priorities[i] : 0);
    return {Bits{entries.keys[i]} << kShift | static_cast<Bits>(priority)};
  }

  HWY_INLINE void store(EntryRows<K> entries, std::int64_t i) const {
    entries.keys[i] = static_cast<K>(bits >> kShift);
    if (kPriorities) entries.priorities[i] = static_cast<K>(bits);
  }

  HWY_INLINE PackedEntry merged(PackedEntry other) const {
    return {bits < other.bits ? other.bits : bits};
  }

  Bits bits;
};

/// Tells whether a table has the layout that the kernels assume: either a single line, or rows that
/// are whole vectors.
template <typename K>
constexpr bool has_valid_pitch(const EntryRows<K>& table) {
  return table.pitch == 1 || (table.pitch > 1 && table.pitch % kLanes<K> == 0);
}

/// Merges one entry into the best so far. The early return is well predicted, because a new best is
/// rare once a set has seen a few entries.
template <bool kPriorities, typename K>
HWY_INLINE void offer(K& best_key, K& best_priority, const K& key, const K& priority) {
  if (kPriorities && HWY_LIKELY(key < best_key)) return;
  if (kPriorities) best_priority = key > best_key ? priority : std::max(priority, best_priority);
  best_key = std::max(best_key, key);
}

template <typename K, bool kPriorities>
void set_priorities(const core::SetPlan& plan, EntryRows<K> entries, std::int64_t first,
                    std::int64_t rows, const StridedRange& lanes) {
  const Numbering numbering(plan);
  const bool is_along = entries.pitch == 1;
  const std::int64_t count = is_along ? rows : lanes.loop.length;
  const std::int64_t step = is_along ? plan.along.step.mask : lanes.loop.step.mask;
  const std::int64_t lift = lift_of(*plan.key);
  const auto rise = static_cast<K>(is_along ? numbering.direction : 0);
  for (std::int64_t row = 0; row < (is_along ? 1 : rows); ++row) {
    K* HWY_RESTRICT priorities = entries.priorities + row * entries.pitch;
    K* HWY_RESTRICT keys = entries.keys + row * entries.pitch;
    for (std::int64_t i = 0; !kPriorities && lift != 0 && i < count; i += kLanes<K>)
      hn::StoreU(hn::Add(hn::LoadU(Tag<K>(), keys + i), splat<K>(lift)), Tag<K>(), keys + i);
    Vector<K> v = hn::Iota(Tag<K>(), 0);
    v = rise == 0 ? hn::Zero(Tag<K>()) : rise < 0 ? hn::Neg(v) : v;
    v = hn::Add(v, splat<K>(numbering.base + numbering.direction * (first + row)));
    for (std::int64_t i = 0; kPriorities && i < count;
         i += kLanes<K>, v = hn::Add(v, splat<K>(rise * kLanes<K>)))
      hn::StoreU(v, Tag<K>(), priorities + i);
    if (plan.mask.handle == nullptr) continue;
    const std::byte* HWY_RESTRICT mask =
        plan.mask.data() + lanes.first.mask + row * plan.along.step.mask;
    const K flip = plan.mask.hides ? -1 : 0;
    const auto hide = [&](std::int64_t stride) ARGPEAK_INLINE_LAMBDA {
      for (std::int64_t i = 0; i < count; ++i) {
        const K competes = -static_cast<K>(mask[i * stride] != std::byte{}) ^ flip;
        if (kPriorities) priorities[i] &= competes;
        if (!kPriorities) keys[i] = competes != 0 ? keys[i] : std::numeric_limits<K>::min();
      }
    };
    step == 1 ? hide(1) : hide(step);
  }
}

template <typename K, bool kPriorities>
HWY_INLINE void merge(EntryRows<K> best, EntryRows<K> others, std::int64_t rows) {
  for (std::int64_t i = 0; i < rows * best.pitch; i += kLanes<K>)
    EntryVector<K, kPriorities>::at(best, i)
        .merged(EntryVector<K, kPriorities>::at(others, i))
        .store(best, i);
}

/// The labels that say which row of the table each entry is merged into. The list may be the user's
/// own memory, which another thread could change at any time. So read() loads a label once and
/// checks that copy, and a change cannot slip in between the check and the use.
struct Targets {
  /// Loads the target of `row` into `target`, and tells whether it lies within the table.
  HWY_INLINE bool read(std::int64_t row, std::int64_t& target) {
    target = __atomic_load_n(list + row, __ATOMIC_RELAXED);
    if (HWY_LIKELY(static_cast<std::uint64_t>(target) < static_cast<std::uint64_t>(count)))
      return true;
    has_higher |= target >= count;
    return false;
  }

  HWY_INLINE void fetch_after(std::int64_t row) const {
    prefetch(reinterpret_cast<const std::byte*>(list + row), kPrefetchBytes);
  }

  const std::int64_t* list;
  std::int64_t count;
  bool has_higher = false;
};

/// The version of scatter() for a single line whose table is small enough to stay in a near cache.
template <typename K, bool kPriorities>
HWY_INLINE void scatter_cached(EntryRows<K> table, EntryRows<K> entries, Targets& targets,
                               std::int64_t rows) {
  const auto meet = [&](std::int64_t row) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
    std::int64_t target = 0;
    // Skip an entry whose key is lower than the table's, rather than storing the maximum every
    // time. With sorted labels, consecutive entries go to the same row, and each would otherwise
    // have to wait for the previous entry's store.
    if (!targets.read(row, target) || HWY_LIKELY(entries.keys[row] < table.keys[target])) return;
    offer<kPriorities>(table.keys[target], table.priorities[target], entries.keys[row],
                       entries.priorities[row]);
  };
  constexpr std::int64_t kLine = kCacheLine / kWidth<std::int64_t>;
  std::int64_t row = 0;
  for (; row + kLine <= rows; row += kLine) {
    targets.fetch_after(row);
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < kLine; ++i) meet(row + i);
  }
  for (; row < rows; ++row) meet(row);
}

/// The version of scatter() for large tables. It prefetches the rows that later entries will need,
/// so that the cache misses overlap.
template <typename K, bool kPriorities, bool kIsOneLine>
HWY_INLINE void scatter_ahead(EntryRows<K> table, EntryRows<K> entries, Targets& targets,
                              std::int64_t rows) {
  constexpr std::int64_t kAhead = kIsOneLine ? 32 : 8;
  const std::int64_t pitch = kIsOneLine ? 1 : table.pitch;
  for (std::int64_t row = -kAhead, target = 0; row < rows; ++row) {
    if (row + kAhead < rows) targets.fetch_after(row + kAhead);
    if (row + kAhead < rows && targets.read(row + kAhead, target)) {
      for (std::int64_t i = 0; i < pitch; i += kCacheLine / kWidth<K>) {
        __builtin_prefetch(table.keys + target * pitch + i);
        if (kPriorities) __builtin_prefetch(table.priorities + target * pitch + i);
      }
    }
    if (row < 0 || !targets.read(row, target)) continue;
    if constexpr (kIsOneLine) {
      // A table this large usually has few entries for each set, so an entry often beats the best
      // so far. A branch on that would be unpredictable, so the merge uses PackedEntry, which needs
      // none.
      using Entry = PackedEntry<K, kPriorities>;
      Entry::at(table, target).merged(Entry::at(entries, row)).store(table, target);
    } else {
      merge<K, kPriorities>(table.from(target), entries.from(row), 1);
    }
  }
}

template <typename K, bool kPriorities>
bool scatter(EntryRows<K> table, std::int64_t count, EntryRows<K> entries, const std::int64_t* list,
             std::int64_t rows) {
  assert(has_valid_pitch(table) && entries.pitch == table.pitch);
  // A single line's table of up to this many sets stays in a cache near the core, so prefetching
  // its rows would gain nothing.
  constexpr std::int64_t kCachedKeys = 1 << 16;
  Targets targets{list, count};
  if (table.pitch > 1) {
    scatter_ahead<K, kPriorities, false>(table, entries, targets, rows);
  } else if (count > kCachedKeys) {
    scatter_ahead<K, kPriorities, true>(table, entries, targets, rows);
  } else {
    scatter_cached<K, kPriorities>(table, entries, targets, rows);
  }
  return targets.has_higher;
}

template <typename K, bool kPriorities>
void merge_ranges(EntryRows<K> table, EntryRows<K> entries, const std::int64_t* cuts,
                  std::int64_t count) {
  const Tag<K> d;
  assert(has_valid_pitch(table) && entries.pitch == table.pitch);
  const auto none = EntryVector<K, kPriorities>::none();
  for (std::int64_t set = 0; table.pitch == 1 && set < count; ++set) {
    EntryVector<K, kPriorities> best = none;
    const std::int64_t end = cuts[set + 1];
    std::int64_t i = cuts[set];
    for (; i + kLanes<K> < end; i += kLanes<K>)
      best = best.merged(EntryVector<K, kPriorities>::at(entries, i));
    const auto is_own = hn::FirstN(d, static_cast<std::size_t>(end - i));
    const EntryVector<K, kPriorities> last = EntryVector<K, kPriorities>::at(entries, i);
    best = best.merged(
        {hn::IfThenElse(is_own, last.key, none.key), hn::IfThenElseZero(is_own, last.priority)});
    const Vector<K> key = hn::MaxOfLanes(d, best.key);
    const Vector<K> priority =
        hn::MaxOfLanes(d, hn::IfThenElseZero(hn::Eq(best.key, key), best.priority));
    offer<kPriorities>(table.keys[set], table.priorities[set], hn::GetLane(key),
                       hn::GetLane(priority));
  }
  for (std::int64_t set = 0; table.pitch > 1 && set < count; ++set) {
    for (std::int64_t row = cuts[set]; row < cuts[set + 1]; ++row)
      merge<K, kPriorities>(table.from(set), entries.from(row), 1);
  }
}

/// Finds the best entry of each window [starts[i], stops[i]), for the columns that one Entry holds
/// from column `lane` on: one column for PackedEntry, or a vector of them for EntryVector. Slide in
/// merge_kernels.h explains the method.
template <typename Entry, typename K>
HWY_INLINE void slide_lanes(EntryRows<K> table, Slide<K>& slide, std::int64_t lane,
                            std::int64_t pitch, const std::int64_t* starts,
                            const std::int64_t* stops, std::int64_t count) {
  const EntryRows<K> entries = slide.entries;
  const std::int64_t origin = lane - slide.first * pitch;
  std::int64_t middle = slide.middle;
  std::int64_t next = slide.next;
  Entry tail = Entry::at(slide.tail, lane);
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t start = starts[i];
    const std::int64_t stop = stops[i];
    if (start >= middle) {
      tail = Entry::none();
      Entry best = Entry::none();
      for (std::int64_t at = stop - 1; at >= start; --at) {
        best = best.merged(Entry::at(entries, origin + at * pitch));
        best.store(entries, origin + at * pitch);
      }
      middle = next = stop;
      best.store(table, lane + i * pitch);
      continue;
    }
    for (; next < stop; ++next) tail = tail.merged(Entry::at(entries, origin + next * pitch));
    tail.merged(Entry::at(entries, origin + start * pitch)).store(table, lane + i * pitch);
  }
  tail.store(slide.tail, lane);
  slide.middle = middle;
  slide.next = next;
}

template <typename K, bool kPriorities>
void merge_sliding(EntryRows<K> table, Slide<K>& slide, const std::int64_t* starts,
                   const std::int64_t* stops, std::int64_t count) {
  assert(has_valid_pitch(table));
  if (table.pitch == 1)
    return slide_lanes<PackedEntry<K, kPriorities>>(table, slide, 0, 1, starts, stops, count);
  const Slide<K> before = slide;
  for (std::int64_t lane = 0; lane < table.pitch; lane += kLanes<K>) {
    slide = before;
    slide_lanes<EntryVector<K, kPriorities>>(table, slide, lane, table.pitch, starts, stops, count);
  }
}

template <typename K, bool kPriorities>
void accumulate(EntryRows<K> entries, std::int64_t rows) {
  assert(has_valid_pitch(entries));
  const Tag<K> d;
  for (std::int64_t row = 0; entries.pitch > 1 && row < rows; ++row)
    merge<K, kPriorities>(entries.from(row + 1), entries.from(row), 1);
  K key = entries.keys[0];
  K priority = kPriorities ? entries.priorities[0] : 0;
  for (std::int64_t first = 1; entries.pitch == 1 && first <= rows; first += kLanes<K>) {
    // For a single line, each result is the best entry up to its position, and that rarely changes.
    // If no entry in this vector beats the best so far, all its results are stored at once.
    // Otherwise the loop below takes the entries one by one.
    const EntryVector<K, kPriorities> best{splat<K>(key), splat<K>(priority)};
    const EntryVector<K, kPriorities> merged =
        best.merged(EntryVector<K, kPriorities>::at(entries, first));
    if (hn::AllTrue(
            d, hn::And(hn::Eq(merged.key, best.key), hn::Eq(merged.priority, best.priority)))) {
      best.store(entries, first);
      continue;
    }
    for (std::int64_t i = first; i < std::min(first + kLanes<K>, rows + 1); ++i) {
      offer<kPriorities>(key, priority, entries.keys[i], entries.priorities[i]);
      entries.keys[i] = key;
      if (kPriorities) entries.priorities[i] = priority;
    }
  }
}

void repeat(const core::SetPlan& plan, const StridedRange& results) {
  for (std::size_t i = 0; i < plan.output_count(); ++i) {
    core::with_width(plan.outputs[i].width, [&](auto zero) HWY_ATTR {
      using T = decltype(zero);
      const auto [to, width, step] = slots_of(plan, i, results.first, results.loop.step);
      const T last = core::load<T>(to - step);
      const std::int64_t count = results.loop.length;
      for (std::int64_t at = 0; step == kWidth<T> && at < count * step; at += kCacheLine)
        prefetch(to, at + kPrefetchBytes);
      for (std::int64_t n = 0; step == kWidth<T> && n < count; ++n)
        core::store(to + n * kWidth<T>, last);
      for (std::int64_t n = 0; step != kWidth<T> && n < count; ++n)
        core::store(to + n * step, last);
    });
  }
}

template <typename K>
K highest(const K* keys, std::int64_t count) {
  Vector<K> best = lowest_keys<K>();
  for (; count > kLanes<K>; count -= kLanes<K>, keys += kLanes<K>)
    best = larger_lanes(best, hn::LoadU(Tag<K>(), keys));
  const auto is_own = hn::FirstN(Tag<K>(), static_cast<std::size_t>(count));
  best = larger_lanes(best, hn::IfThenElse(is_own, hn::LoadU(Tag<K>(), keys), best));
  return hn::GetLane(hn::MaxOfLanes(Tag<K>(), best));
}

template <typename K, bool kPriorities>
void merge_rows(EntryRows<K> best, EntryRows<K> others, std::int64_t rows) {
  merge<K, kPriorities>(best, others, rows);
}

template <typename K, bool kPriorities>
inline constexpr SetKernels<K> kSetKernels{set_priorities<K, kPriorities>,
                                           merge_rows<K, kPriorities>,
                                           scatter<K, kPriorities>,
                                           merge_ranges<K, kPriorities>,
                                           merge_sliding<K, kPriorities>,
                                           accumulate<K, kPriorities>,
                                           repeat,
                                           highest<K>};

template <typename K>
SetKernels<K> select_set_kernels(bool has_priorities) {
  return has_priorities ? kSetKernels<K, true> : kSetKernels<K, false>;
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

template <typename K>
SetKernels<K> set_kernels(Target target, bool has_priorities) {
  return ARGPEAK_DISPATCH(target, select_set_kernels<K>)(has_priorities);
}

template SetKernels<std::int32_t> set_kernels(Target, bool);
template SetKernels<std::int64_t> set_kernels(Target, bool);

}  // namespace argpeak::cpu
#endif
