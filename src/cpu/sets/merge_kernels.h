// The vector kernels for a reduction that divides one axis into "sets", such as windows or labelled
// groups, and gives a result for each set. A "line" is one 1-D slice of the input along that axis.
//
// The kernels work on "entries". An entry is an element's "key" (an integer of type K that is
// largest for the best element: see core/key.h) and its "priority". The priority is 0 if the
// `where` mask hides the element, or if the entry stands for no element at all. Otherwise it is
// higher for the positions that win ties. Merging two entries keeps the one with the larger key and
// then the larger priority, so the order of merges does not matter.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/set_plan.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// Tells whether entries need priorities. They do if indices are wanted, because an index is
/// recovered from the priority. Otherwise they are left out, and the lowest key marks an empty set.
/// That fails for integers if an empty set's result (rule.nothing) differs from the worst integer
/// (rule.worst): a real element can have the lowest key too, so priorities must tell the two apart.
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

/// Gives the amount to add to every key when entries have no priorities. The lowest key then marks
/// an empty set, but a float such as -inf could have that key too. Adding 1 frees it. If NaNs are
/// omitted, the lowest keys belong to NaNs, which count as absent anyway, so nothing is added.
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

/// Offsets in the input and the outputs, and a loop that starts from them. The loop runs either
/// over consecutive results, or over the lines that are processed side by side.
struct StridedRange {
  core::Offsets first;
  core::Loop loop;
};

/// The state of a window that slides along `entries`, whose first row is position `first`. It lets
/// each window's best entry be found in constant time on average, whatever the window's length.
///
/// The window is split at the position `middle`. Each entry from the window's start up to `middle`
/// has been replaced by the best of the entries from itself up to `middle`. `tail` is the best of
/// the entries from `middle` up to `next`, which is the window's end. So the window's best is one
/// merge, of its first entry with `tail`. When the window's start reaches `middle`, `middle` moves
/// to the window's end, and the entries before it are prepared in the same way.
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
  /// Completes `rows` rows of entries whose keys have just been read, for the positions from
  /// `first` on. It sets each priority from the position, or to 0 if the `where` mask hides the
  /// element. `lanes` locates the lines' elements at position `first`. If entries have no
  /// priorities, the kernel instead adds lift_of() to the keys, and gives hidden elements the
  /// lowest key.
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
  /// Copies the result just before `results` in the outputs to every result in that range. A
  /// running maximum uses this for a stretch in which the best does not change.
  void (*repeat)(const core::SetPlan& plan, const StridedRange& results);
  /// Gives the largest of `count` keys. `count` must be at least 1.
  K (*highest)(const K* keys, std::int64_t count);
};

template <typename K>
SetKernels<K> set_kernels(Target target, bool has_priorities);

}  // namespace argpeak::cpu
