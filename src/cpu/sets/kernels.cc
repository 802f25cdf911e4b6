#include "cpu/sets/kernels.h"

#include <algorithm>
#include <limits>
#include <type_traits>

#include "core/arithmetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/sets/kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/key-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// standing = base + direction * position, and the other way round.
struct Numbering {
  explicit Numbering(const core::SetPlan& plan)
      : base(plan.ties == Ties::last ? 1 : plan.along.length),
        direction(plan.ties == Ties::last ? 1 : -1) {}

  std::int64_t base;
  std::int64_t direction;
};

/// Without standings, a float's key is raised by this, to leave the lowest one free.
inline std::int64_t lift_of(const KeyRule& rule) {
  return rule.kind == KeyKind::floating && !rule.omits_nan ? 1 : 0;
}

template <typename K, bool kStandings>
struct EntryVector {
  static HWY_INLINE EntryVector at(EntryRows<K> entries, std::int64_t i) {
    return {hn::LoadU(Tag<K>(), entries.keys + i),
            kStandings ? hn::LoadU(Tag<K>(), entries.standings + i) : splat<K>(0)};
  }

  HWY_INLINE void store(EntryRows<K> entries, std::int64_t i) const {
    hn::StoreU(key, Tag<K>(), entries.keys + i);
    if (kStandings) hn::StoreU(standing, Tag<K>(), entries.standings + i);
  }

  HWY_INLINE EntryVector merged(const EntryVector& other) const {
    if (!kStandings) return {larger_lanes(key, other.key), standing};
    return {larger_lanes(key, other.key),
            larger_lanes(hn::IfThenZeroElse(hn::Gt(other.key, key), standing),
                         hn::IfThenZeroElse(hn::Gt(key, other.key), other.standing))};
  }

  Vector<K> key;
  Vector<K> standing;
};

/// The branch is seldom taken once a set has met a few entries.
template <bool kStandings, typename K>
HWY_INLINE void offer(K& best_key, K& best_standing, const K& key, const K& standing) {
  if (kStandings && HWY_LIKELY(key < best_key)) return;
  if (kStandings) best_standing = key > best_key ? standing : std::max(standing, best_standing);
  best_key = std::max(best_key, key);
}

template <typename K, bool kStandings>
void set_standings(const core::SetPlan& plan, EntryRows<K> entries, std::int64_t first,
                   std::int64_t rows, const Stretch& lanes) {
  const Numbering numbering(plan);
  const bool is_along = entries.pitch == 1;
  const std::int64_t count = is_along ? rows : lanes.loop.length;
  const std::int64_t step = is_along ? plan.along.step.mask : lanes.loop.step.mask;
  const std::int64_t lift = lift_of(*plan.key);
  const auto rise = static_cast<K>(is_along ? numbering.direction : 0);
  for (std::int64_t row = 0; row < (is_along ? 1 : rows); ++row) {
    K* HWY_RESTRICT standings = entries.standings + row * entries.pitch;
    K* HWY_RESTRICT keys = entries.keys + row * entries.pitch;
    for (std::int64_t i = 0; !kStandings && lift != 0 && i < count; i += kLanes<K>)
      hn::StoreU(hn::Add(hn::LoadU(Tag<K>(), keys + i), splat<K>(lift)), Tag<K>(), keys + i);
    Vector<K> v = hn::Iota(Tag<K>(), 0);
    v = rise == 0 ? hn::Zero(Tag<K>()) : rise < 0 ? hn::Neg(v) : v;
    v = hn::Add(v, splat<K>(numbering.base + numbering.direction * (first + row)));
    for (std::int64_t i = 0; kStandings && i < count;
         i += kLanes<K>, v = hn::Add(v, splat<K>(rise * kLanes<K>)))
      hn::StoreU(v, Tag<K>(), standings + i);
    if (plan.mask.handle == nullptr) continue;
    const std::byte* HWY_RESTRICT mask =
        plan.mask.data() + lanes.first.mask + row * plan.along.step.mask;
    const K flip = plan.mask.hides ? -1 : 0;
    const auto hide = [&](std::int64_t stride) ARGPEAK_INLINE_LAMBDA {
      for (std::int64_t i = 0; i < count; ++i) {
        const K competes = -static_cast<K>(mask[i * stride] != std::byte{}) ^ flip;
        if (kStandings) standings[i] &= competes;
        if (!kStandings) keys[i] = competes != 0 ? keys[i] : std::numeric_limits<K>::min();
      }
    };
    step == 1 ? hide(1) : hide(step);
  }
}

template <typename K, bool kStandings>
HWY_INLINE void merge(EntryRows<K> best, EntryRows<K> others, std::int64_t rows) {
  for (std::int64_t i = 0; i < rows * best.pitch; i += kLanes<K>)
    EntryVector<K, kStandings>::at(best, i)
        .merged(EntryVector<K, kStandings>::at(others, i))
        .store(best, i);
}

template <typename K, bool kStandings>
void scatter(EntryRows<K> table, std::int64_t count, EntryRows<K> entries,
             const std::int64_t* targets, std::int64_t rows) {
  const auto is_inside = [&](std::int64_t row) {
    return static_cast<std::uint64_t>(targets[row]) < static_cast<std::uint64_t>(count);
  };
  for (std::int64_t row = 0; table.pitch == 1 && row < rows; ++row) {
    if (is_inside(row))
      offer<kStandings>(table.keys[targets[row]], table.standings[targets[row]], entries.keys[row],
                        entries.standings[row]);
  }
  constexpr std::int64_t kRowsAhead = 8;
  for (std::int64_t row = -kRowsAhead; table.pitch > 1 && row < rows; ++row) {
    if (row + kRowsAhead < rows && is_inside(row + kRowsAhead)) {
      const EntryRows<K> coming = table.from(targets[row + kRowsAhead]);
      for (std::int64_t i = 0; i < table.pitch; i += kCacheLine / kWidth<K>) {
        __builtin_prefetch(coming.keys + i);
        if (kStandings) __builtin_prefetch(coming.standings + i);
      }
    }
    if (row >= 0 && is_inside(row))
      merge<K, kStandings>(table.from(targets[row]), entries.from(row), 1);
  }
}

template <typename K, bool kStandings>
void merge_ranges(EntryRows<K> table, EntryRows<K> entries, const std::int64_t* cuts,
                  std::int64_t count) {
  const Tag<K> d;
  const EntryVector<K, kStandings> none{lowest_keys<K>(), hn::Zero(d)};
  for (std::int64_t set = 0; table.pitch == 1 && set < count; ++set) {
    EntryVector<K, kStandings> best = none;
    const std::int64_t end = cuts[set + 1];
    std::int64_t i = cuts[set];
    for (; i + kLanes<K> < end; i += kLanes<K>)
      best = best.merged(EntryVector<K, kStandings>::at(entries, i));
    const auto is_own = hn::FirstN(d, static_cast<std::size_t>(end - i));
    const EntryVector<K, kStandings> last = EntryVector<K, kStandings>::at(entries, i);
    best = best.merged(
        {hn::IfThenElse(is_own, last.key, none.key), hn::IfThenElseZero(is_own, last.standing)});
    const Vector<K> key = hn::MaxOfLanes(d, best.key);
    const Vector<K> standing =
        hn::MaxOfLanes(d, hn::IfThenElseZero(hn::Eq(best.key, key), best.standing));
    offer<kStandings>(table.keys[set], table.standings[set], hn::GetLane(key),
                      hn::GetLane(standing));
  }
  for (std::int64_t set = 0; table.pitch > 1 && set < count; ++set) {
    for (std::int64_t row = cuts[set]; row < cuts[set + 1]; ++row)
      merge<K, kStandings>(table.from(set), entries.from(row), 1);
  }
}

template <typename K, bool kStandings>
void accumulate(EntryRows<K> entries, std::int64_t rows) {
  const Tag<K> d;
  for (std::int64_t row = 0; entries.pitch > 1 && row < rows; ++row)
    merge<K, kStandings>(entries.from(row + 1), entries.from(row), 1);
  K key = entries.keys[0];
  K standing = kStandings ? entries.standings[0] : 0;
  for (std::int64_t first = 1; entries.pitch == 1 && first <= rows; first += kLanes<K>) {
    // Records are rare, so most vectors only repeat the last.
    const EntryVector<K, kStandings> best{splat<K>(key), splat<K>(standing)};
    const EntryVector<K, kStandings> merged =
        best.merged(EntryVector<K, kStandings>::at(entries, first));
    if (hn::AllTrue(
            d, hn::And(hn::Eq(merged.key, best.key), hn::Eq(merged.standing, best.standing)))) {
      best.store(entries, first);
      continue;
    }
    for (std::int64_t i = first; i < std::min(first + kLanes<K>, rows + 1); ++i) {
      offer<kStandings>(key, standing, entries.keys[i], entries.standings[i]);
      entries.keys[i] = key;
      if (kStandings) entries.standings[i] = standing;
    }
  }
}

/// The constant step is for the vectoriser.
template <typename Result, typename Convert>
HWY_INLINE void write_each(std::byte* HWY_RESTRICT to, std::int64_t step, std::int64_t count,
                           const Convert& convert) {
  constexpr std::int64_t kBatch = 32;
  // Stores that span two cache lines take twice as long.
  const auto to_next_line =
      static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(to) % kCacheLine);
  std::int64_t i = 0;
  for (; count >= 16 * kBatch && i < to_next_line / kWidth<Result>; ++i)
    core::store<Result>(to + i * step, convert(i));
  for (; step == kWidth<Result> && i + kBatch <= count; i += kBatch) {
    for (std::int64_t line = 0; line < kBatch * kWidth<Result>; line += kCacheLine)
      prefetch(to, i * kWidth<Result> + line + kPrefetchBytes);
    for (std::int64_t j = i; j < i + kBatch; ++j)
      core::store<Result>(to + j * kWidth<Result>, convert(j));
  }
  for (; step == kWidth<Result> && i < count; ++i)
    core::store<Result>(to + i * kWidth<Result>, convert(i));
  for (; i < count; ++i) core::store<Result>(to + i * step, convert(i));
}

template <typename K, bool kStandings, typename T>
void write_values(const core::SetPlan& plan, EntryRows<K> entries, const Stretch& results) {
  const K* HWY_RESTRICT keys = entries.keys;
  const K* HWY_RESTRICT standings = entries.standings;
  const core::ScalarKey<T> key(*plan.key);
  const auto lift = static_cast<K>(kStandings ? 0 : lift_of(*plan.key));
  const auto nothing = static_cast<T>(plan.key->nothing);
  const std::int64_t count = results.loop.length;
  const core::Offsets step = results.loop.step;
  std::byte* to = plan.outputs[0].data() + results.first.output[0];
  const auto decode_as = [&](KeyKind kind) ARGPEAK_INLINE_LAMBDA {
    write_each<T>(to, step.output[0], count, [&](std::int64_t i) ARGPEAK_INLINE_LAMBDA {
      const T value = key.decode(kind, static_cast<T>(core::wrapping_sub(keys[i], lift)));
      const bool is_empty =
          kStandings ? standings[i] == 0 : keys[i] == std::numeric_limits<K>::min();
      return is_empty ? nothing : value;
    });
  };
  if (plan.key->kind != KeyKind::floating) return decode_as(KeyKind::integer);
  decode_as(KeyKind::floating);
  if (!core::has_indices(plan.returns)) return;

  // A key does not tell a zero's sign or a NaN's payload.
  const auto zero = static_cast<K>(plan.key->bias);
  const auto highest = static_cast<K>(plan.key->highest);
  K doubts = 0;
  for (std::int64_t i = 0; i < count; ++i) doubts |= (keys[i] == zero) | (keys[i] > highest);
  const Numbering numbering(plan);
  for (std::int64_t i = 0; doubts != 0 && i < count; ++i) {
    if (standings[i] == 0 || (keys[i] != zero && keys[i] <= highest)) continue;
    const std::int64_t position = (standings[i] - numbering.base) * numbering.direction;
    const std::byte* element =
        plan.input.data() + results.first.input + i * step.input + position * plan.along.step.input;
    core::store(to + i * step.output[0], key.result(KeyKind::floating, core::load<T>(element)));
  }
}

template <typename K, typename Index>
void write_indices(const core::SetPlan& plan, EntryRows<K> entries, const Stretch& results) {
  const K* HWY_RESTRICT keys = entries.keys;
  const K* HWY_RESTRICT standings = entries.standings;
  const std::size_t output = plan.output_count() - 1;
  const Numbering numbering(plan);
  const auto lowest = static_cast<K>(plan.key->lowest);
  const auto base = static_cast<K>(numbering.base);
  const K flip = numbering.direction < 0 ? -1 : 0;
  write_each<Index>(plan.outputs[output].data() + results.first.output[output],
                    results.loop.step.output[output], results.loop.length,
                    [&](std::int64_t i) ARGPEAK_INLINE_LAMBDA {
                      const K position = ((standings[i] - base) ^ flip) - flip;
                      return static_cast<Index>(
                          position | -static_cast<K>((standings[i] == 0) | (keys[i] < lowest)));
                    });
}

template <typename K, bool kStandings>
void write(const core::SetPlan& plan, EntryRows<K> entries, const Stretch& results) {
  for (std::size_t i = 0; i < plan.output_count(); ++i) {
    core::with_width(plan.outputs[i].width, [&](auto zero) {
      using T = decltype(zero);
      if (core::holds_indices(plan.returns, i)) return &write_indices<K, T>;
      return &write_values<K, kStandings, std::conditional_t<sizeof(T) <= sizeof(K), T, K>>;
    })(plan, entries, results);
  }
}

void repeat(const core::SetPlan& plan, const Stretch& results) {
  for (std::size_t i = 0; i < plan.output_count(); ++i) {
    core::with_width(plan.outputs[i].width, [&](auto zero) HWY_ATTR {
      using T = decltype(zero);
      std::byte* to = plan.outputs[i].data() + results.first.output[i];
      const std::int64_t step = results.loop.step.output[i];
      const T last = core::load<T>(to - step);
      write_each<T>(to, step, results.loop.length,
                    [last](std::int64_t) ARGPEAK_INLINE_LAMBDA { return last; });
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

template <typename K, bool kStandings>
void merge_rows(EntryRows<K> best, EntryRows<K> others, std::int64_t rows) {
  merge<K, kStandings>(best, others, rows);
}

template <typename K, bool kStandings>
inline constexpr SetKernels<K> kSetKernels{set_standings<K, kStandings>,
                                           merge_rows<K, kStandings>,
                                           scatter<K, kStandings>,
                                           merge_ranges<K, kStandings>,
                                           accumulate<K, kStandings>,
                                           write<K, kStandings>,
                                           repeat,
                                           highest<K>};

template <typename K>
SetKernels<K> select_set_kernels(bool has_standings) {
  return has_standings ? kSetKernels<K, true> : kSetKernels<K, false>;
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

template <typename K>
SetKernels<K> set_kernels(Target target, bool has_standings) {
  return ARGPEAK_DISPATCH(target, select_set_kernels<K>)(has_standings);
}

template SetKernels<std::int32_t> set_kernels(Target, bool);
template SetKernels<std::int64_t> set_kernels(Target, bool);

}  // namespace argpeak::cpu
#endif
