// The vector kernels for sets along an axis.
//
// They work on "entries". An entry is an element's key, widened to K, and its priority. The
// priority is 0 if the element does not compete. Otherwise it is higher for the positions that win
// ties. Merging two entries keeps the one with the larger key and then the larger priority, so the
// order of merges does not matter. A "line" is the elements along the axis.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/set_plan.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// Tells whether entries need priorities. They do for indices. For values alone they can be left
/// out, provided that the lowest key can stand for a set in which nothing competes.
inline bool needs_priorities(const core::SetPlan& plan) {
  const core::KeyRule& rule = *plan.key;
  return core::has_indices(plan.returns) ||
         (rule.kind == core::KeyKind::integer && !rule.omits_nan && rule.nothing != rule.worst);
}

/// Converts between positions and priorities: priority = base + direction * position.
struct Numbering {
  explicit Numbering(const core::SetPlan& plan)
      : base(plan.ties == Ties::last ? 1 : plan.along.length),
        direction(plan.ties == Ties::last ? 1 : -1) {}

  std::int64_t base;
  std::int64_t direction;
};

/// Without priorities, the lowest key must mean that nothing competes. This amount is added to the
/// keys of floats, so that no real element has that key.
inline std::int64_t lift_of(const core::KeyRule& rule) {
  return rule.kind == core::KeyKind::floating && !rule.omits_nan ? 1 : 0;
}

/// A table of entries, with a row for each position or set and a column for each line. `pitch`, the
/// length of a row, is 1 or a multiple of kPitchLanes. Both arrays have room for kSpareKeys extra
/// entries.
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

/// A starting point in the input and the outputs, and a loop from there. It describes either a run
/// of results or the lines of a group.
struct StridedRange {
  core::Offsets first;
  core::Loop loop;
};

/// The state of a window that slides along `entries`, whose first row is position `first`.
///
/// The window is split at `middle`. Each entry from the window's start up to `middle` has been
/// replaced by the best from itself up to `middle`. `tail` is the best from `middle` up to `next`.
/// So a window's result takes one merge, of its first entry with `tail`. When the start reaches
/// `middle`, the window is split anew at its end.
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
  /// Sets the priorities of `rows` rows, which hold the positions from `first` on. `lanes` gives
  /// the lines at that position. Without priorities, it instead adds lift_of() to the keys, and
  /// gives hidden elements the lowest key.
  void (*set_priorities)(const core::SetPlan& plan, EntryRows<K> entries, std::int64_t first,
                         std::int64_t rows, const StridedRange& lanes);
  /// Merges each row of `others` into the same row of `best`. `others` may point to later rows of
  /// the same table.
  void (*merge)(EntryRows<K> best, EntryRows<K> others, std::int64_t rows);
  /// Merges row r of `entries` into row targets[r] of `table`, and skips targets outside [0,
  /// count). Returns true if any target was `count` or more.
  bool (*scatter)(EntryRows<K> table, std::int64_t count, EntryRows<K> entries,
                  const std::int64_t* targets, std::int64_t rows);
  /// For each i below `count`, merges the rows [cuts[i], cuts[i + 1]) of `entries` into row i of
  /// `table`.
  void (*merge_ranges)(EntryRows<K> table, EntryRows<K> entries, const std::int64_t* cuts,
                       std::int64_t count);
  /// Sets row i of `table` to the best entry at the positions [starts[i], stops[i]), and advances
  /// `slide`. Neither list may decrease.
  void (*merge_sliding)(EntryRows<K> table, Slide<K>& slide, const std::int64_t* starts,
                        const std::int64_t* stops, std::int64_t count);
  /// Replaces each of the rows 1 to `rows` with the best of itself and all the rows before it.
  void (*accumulate)(EntryRows<K> entries, std::int64_t rows);
  /// Fills `results` with copies of the result that precedes them.
  void (*repeat)(const core::SetPlan& plan, const StridedRange& results);
  /// Gives the largest of `count` keys. `count` must be at least 1.
  K (*highest)(const K* keys, std::int64_t count);
};

template <typename K>
SetKernels<K> set_kernels(Target target, bool has_priorities);

}  // namespace argpeak::cpu
