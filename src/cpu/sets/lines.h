// Reads the input and writes the results of a reduction that divides one axis into "sets", such as
// windows or labelled groups, and gives a result for each set.
//
// A "line" is one 1-D slice of the input along that axis. A "group" is one line, or several that
// are processed side by side, one in each slot ("lane") of the SIMD vectors. An "entry" is an
// element's "key", an integer that is largest for the best element, with a "priority" that settles
// ties (merge_kernels.h). A table of entries has a row for each position or set, and a column for
// each line of the group. Its `pitch` is the length of a row.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>
#include <vector>

#include "core/odometer.h"
#include "cpu/keys/reader.h"
#include "cpu/keys/writer.h"
#include "cpu/sets/merge_kernels.h"
#include "cpu/simd/scratch.h"

namespace argpeak::cpu {

/// The number of entries that are read at a time. That many stay in the first-level cache.
inline constexpr std::int64_t kTileEntries = 2048;

class LineGroups {
 public:
  /// Divides the plan's lines into groups of about `most_lanes` or fewer. Lines are grouped if
  /// neighbouring lines are closer in memory than the elements of one line, or if the lines are
  /// short.
  LineGroups(const core::SetPlan& plan, std::int64_t most_lanes) : plan_(plan), loops_(plan.lines) {
    // A table's rows are padded to a multiple of kPitchLanes entries, so a group of fewer than
    // kFewestLines lines would spend most of its work on padding. If `most_lanes` is below
    // kPitchLanes, the caller is short of memory, and lines are grouped only if there are enough to
    // fill kPitchLanes.
    constexpr std::int64_t kFewestLines = 6;
    const std::int64_t fewest_lanes = most_lanes < kPitchLanes ? kPitchLanes : kFewestLines;
    // Lines shorter than this are grouped whatever their layout, because taken one at a time they
    // would spend most of their time on the fixed cost of each line.
    constexpr std::int64_t kShortLine = 64;
    const auto suits = [&](const core::Loop& loop) {
      return loop.length >= fewest_lanes &&
             (loop.step.input < std::abs(plan.along.step.input) || plan.along.length < kShortLine);
    };
    core::Loop* chosen = std::find_if(loops_.begin(), loops_.end(), suits);
    if (chosen == loops_.end()) return;
    std::rotate(loops_.begin(), chosen, chosen + 1);
    across_ = loops_[0];
    const std::int64_t count = core::divide_up(across_.length, std::max(most_lanes, kPitchLanes));
    pitch_ = core::round_up(core::divide_up(across_.length, count), kPitchLanes);
    loops_[0] = {core::divide_up(across_.length, pitch_),
                 across_.step.times(count > 1 ? pitch_ : 0)};
  }

  std::int64_t pitch() const { return pitch_; }
  std::int64_t count() const { return core::iteration_count(loops_); }

  /// Describes group `number`. In the result, `loop` runs over the group's lines, and `first` has
  /// the offsets of the first line's first element in the input and of its first result in the
  /// outputs.
  StridedRange at(std::int64_t number) const {
    const core::Odometer group(loops_, plan_.origin, number);
    const std::int64_t before = pitch_ > 1 ? group.counter(0) * pitch_ : 0;
    return {group.offsets(), {std::min(pitch_, across_.length - before), across_.step}};
  }

 private:
  const core::SetPlan& plan_;
  core::Loops loops_;
  core::Loop across_{1, {}};
  std::int64_t pitch_ = 1;
};

template <typename K>
class EntryTable {
 public:
  EntryTable(const core::SetPlan& plan, std::int64_t rows, std::int64_t pitch)
      // each_ is the distance from the array of keys to the array of priorities. It is an odd
      // multiple of kPitchLanes, and so never a multiple of a large power of two, which would make
      // an entry's key and priority compete for the same place in the cache.
      : each_(core::round_up(rows * pitch + kSpareKeys, 2 * kPitchLanes) + kPitchLanes),
        memory_(2 * each_ * std::int64_t{sizeof(K)}),
        rows_{reinterpret_cast<K*>(memory_.data()), reinterpret_cast<K*>(memory_.data()) + each_,
              pitch},
        has_priorities_(needs_priorities(plan)) {}

  EntryRows<K> from(std::int64_t row) const { return rows_.from(row); }

  /// Empties these rows: each entry becomes one that loses to any element.
  void clear(core::Range rows) const {
    std::fill(from(rows.begin).keys, from(rows.end).keys, std::numeric_limits<K>::min());
    if (has_priorities_) std::fill(from(rows.begin).priorities, from(rows.end).priorities, 0);
  }

 private:
  std::int64_t each_;
  Scratch memory_;
  EntryRows<K> rows_;
  bool has_priorities_;
};

/// Reads groups of lines and writes their results, for one thread. Keys are read as ReadKey, and
/// entries hold their keys and priorities as K. A priority can be as high as the length of the
/// axis, so K is wider than ReadKey if the axis is too long for ReadKey to count.
template <typename K, typename ReadKey>
class Lines {
 public:
  Lines(const core::SetPlan& own_plan, Target target)
      : plan(own_plan),
        kernels(set_kernels<K>(target, needs_priorities(plan))),
        reader_(plan, *plan.key, target),
        writer_(*plan.key, target, sizeof(K)) {}

  void read(const StridedRange& lanes, core::Range positions, EntryRows<K> entries) {
    const std::int64_t most =
        entries.pitch == 1 ? KeyReader<ReadKey>::kLongestRow : kTileEntries / entries.pitch;
    for (std::int64_t first = positions.begin; first < positions.end; first += most) {
      const core::Loop rows{std::min(most, positions.end - first), plan.along.step};
      const EntryRows<K> into = entries.from(first - positions.begin);
      StridedRange own = lanes;
      own.first.add(rows.step, first);
      auto* keys =
          reinterpret_cast<ReadKey*>(kWidens ? narrow_.data() : static_cast<void*>(into.keys));
      if (entries.pitch == 1) {
        reader_.read(own.first, rows, {1, {}}, keys, 0);
      } else {
        reader_.read_across(own.first, own.loop, rows, keys, into.pitch);
      }
      if (kWidens) std::copy_n(keys, rows.length * into.pitch, into.keys);
      kernels.set_priorities(plan, into, first, rows.length, own);
    }
  }

  void write(const StridedRange& lanes, core::Range sets, EntryRows<K> entries) const {
    StridedRange results = lanes;
    results.first.add(plan.set_step, sets.begin);
    if (entries.pitch == 1)
      return write_row(entries, {results.first, {sets.size(), plan.set_step}});
    for (std::int64_t row = 0; row < sets.size(); ++row, results.first.add(plan.set_step, 1))
      write_row(entries.from(row), results);
  }

  const core::SetPlan& plan;
  const SetKernels<K> kernels;

 private:
  static constexpr bool kWidens = sizeof(K) != sizeof(ReadKey);

  /// Writes results.loop.length consecutive entries as results, at the output offsets that
  /// `results` describes. The input offsets in `results` must lead to the start of each entry's
  /// line, because a winning zero or NaN is read from the input again to get its exact bits.
  void write_row(EntryRows<K> entries, const StridedRange& results) const {
    const std::int64_t count = results.loop.length;
    const core::Offsets& step = results.loop.step;
    const bool has_priorities = needs_priorities(plan);
    Slots values{};
    Slots indices{};
    for (std::size_t i = 0; i < plan.output_count(); ++i)
      (core::holds_indices(plan.returns, i) ? indices : values) =
          slots_of(plan, i, results.first, step);
    if (values.first != nullptr)
      writer_.write_values(entries.keys, count, values, has_priorities ? 0 : lift_of(*plan.key));
    if (indices.first != nullptr) {
      const auto [base, direction] = Numbering(plan);
      const Positions positions{entries.priorities, sizeof(K), -base * direction, direction};
      writer_.write_indices(positions, count, indices);
      writer_.write_exceptions(entries.keys, count, values, indices, [&](std::int64_t i) {
        return entries.priorities[i] == 0
                   ? nullptr
                   : plan.input.data() + results.first.input + i * step.input +
                         positions[i] * plan.along.step.input;
      });
    }
    constexpr K kLowest = std::numeric_limits<K>::min();
    const KeyTest is_empty{kLowest, std::numeric_limits<K>::max(), has_priorities ? 0 : kLowest};
    writer_.for_each_key(has_priorities ? entries.priorities : entries.keys, count, is_empty,
                         [&](std::int64_t i) {
                           values.store(i, plan.key->nothing);
                           indices.store(i, -1);
                         });
  }

  KeyReader<ReadKey> reader_;
  ResultWriter writer_;
  std::vector<ReadKey> narrow_ = std::vector<ReadKey>(kWidens ? kTileEntries + kSpareKeys : 0);
};

}  // namespace argpeak::cpu
