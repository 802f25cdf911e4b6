// The vector kernels of sets along an axis. An entry is a wide key and a tie priority: 0 if the
// element does not compete, and else higher the more the tie rule prefers its position. The larger
// pair wins, so entries merge in any order.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/set_plan.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// Values alone need no priorities, if the lowest key can stand for a set in which nothing
/// competes.
inline bool needs_priorities(const core::SetPlan& plan) {
  const core::KeyRule& rule = *plan.key;
  return core::has_indices(plan.returns) ||
         (rule.kind == core::KeyKind::integer && !rule.omits_nan && rule.nothing != rule.worst);
}

/// priority = base + direction * position, and the other way round.
struct Numbering {
  explicit Numbering(const core::SetPlan& plan)
      : base(plan.ties == Ties::last ? 1 : plan.along.length),
        direction(plan.ties == Ties::last ? 1 : -1) {}

  std::int64_t base;
  std::int64_t direction;
};

/// Without priorities, a float's key is raised by this, to leave the lowest one free.
inline std::int64_t lift_of(const core::KeyRule& rule) {
  return rule.kind == core::KeyKind::floating && !rule.omits_nan ? 1 : 0;
}

/// Rows of entries, one for each position or set. A row has a lane for each line, and a pitch of 1
/// or a multiple of kPitchLanes. Both arrays have kSpareKeys more.
template <typename K>
struct EntryRows {
  EntryRows from(std::int64_t row) const {
    return {keys + row * pitch, priorities + row * pitch, pitch};
  }

  K* keys;
  K* priorities;
  std::int64_t pitch;
};

inline constexpr std::int64_t kPitchLanes = 16;

/// Evenly spaced results, or the elements behind evenly spaced entries.
struct StridedRange {
  core::Offsets first;
  core::Loop loop;
};

/// How far some windows have come along a stretch of entries, which starts at position `first`.
/// Each entry from a window's start to `middle` has met all the later ones up to there, and `tail`
/// has met those from `middle` to `next`. So a window is the merge of two.
template <typename K>
struct Slide {
  EntryRows<K> entries;
  EntryRows<K> tail;
  std::int64_t first = 0;
  std::int64_t middle = 0;
  std::int64_t next = 0;
};

template <typename K>
struct SetKernels {
  /// Gives `rows` rows the priorities of the positions from `first` on. `lanes` starts at that
  /// position. Without priorities, it changes the keys.
  void (*set_priorities)(const core::SetPlan& plan, EntryRows<K> entries, std::int64_t first,
                         std::int64_t rows, const StridedRange& lanes);
  /// Each row meets that of `others`, which may be later rows of the same array.
  void (*merge)(EntryRows<K> best, EntryRows<K> others, std::int64_t rows);
  /// Row r meets row targets[r] of the table, unless that is outside [0, count). Says whether any
  /// was beyond it.
  bool (*scatter)(EntryRows<K> table, std::int64_t count, EntryRows<K> entries,
                  const std::int64_t* targets, std::int64_t rows);
  /// The rows from cuts[i] to cuts[i + 1] meet row i of the table.
  void (*merge_ranges)(EntryRows<K> table, EntryRows<K> entries, const std::int64_t* cuts,
                       std::int64_t count);
  /// Row i of the table becomes the merge of the positions from starts[i] to stops[i].
  void (*merge_sliding)(EntryRows<K> table, Slide<K>& slide, const std::int64_t* starts,
                        const std::int64_t* stops, std::int64_t count);
  /// Each of `rows` rows after the first meets all before it.
  void (*accumulate)(EntryRows<K> entries, std::int64_t rows);
  /// The results become copies of the one before them.
  void (*repeat)(const core::SetPlan& plan, const StridedRange& results);
  /// Of at least one.
  K (*highest)(const K* keys, std::int64_t count);
};

template <typename K>
SetKernels<K> set_kernels(Target target, bool has_priorities);

}  // namespace argpeak::cpu
