// Lines are the runs of elements along the axis. A bundle is one line, or several that go side by
// side in the lanes.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>
#include <vector>

#include "core/odometer.h"
#include "cpu/scratch.h"
#include "cpu/select/key_reader.h"
#include "cpu/sets/kernels.h"

namespace argpeak::cpu {

/// A tile of so many entries stays in the first-level cache.
inline constexpr std::int64_t kTileEntries = 2048;

class Bundles {
 public:
  /// Lines go side by side if they are nearer than a line's elements, or short.
  Bundles(const core::SetPlan& plan, std::int64_t most_lanes) : plan_(plan), loops_(plan.lines) {
    constexpr std::int64_t kFewestLanes = 6;
    constexpr std::int64_t kShortLine = 64;
    const auto suits = [&](const core::Loop& loop) {
      return loop.length >= kFewestLanes &&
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

  /// Its lanes, at position 0 and set 0.
  Stretch at(std::int64_t number) const {
    const core::Odometer bundle(loops_, plan_.origin, number);
    const std::int64_t before = pitch_ > 1 ? bundle.counter(0) * pitch_ : 0;
    return {bundle.offsets(), {std::min(pitch_, across_.length - before), across_.step}};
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
      // An odd number of cache lines apart, so that the two arrays do not share cache sets.
      : each_(core::round_up(rows * pitch + kSpareKeys, 2 * kPitchLanes) + kPitchLanes),
        memory_(2 * each_ * std::int64_t{sizeof(K)}),
        rows_{reinterpret_cast<K*>(memory_.data()), reinterpret_cast<K*>(memory_.data()) + each_,
              pitch},
        has_standings_(needs_standings(plan)) {}

  EntryRows<K> from(std::int64_t row) const { return rows_.from(row); }

  /// Then nothing competes in these rows.
  void clear(core::Range rows) const {
    std::fill(from(rows.begin).keys, from(rows.end).keys, std::numeric_limits<K>::min());
    if (has_standings_) std::fill(from(rows.begin).standings, from(rows.end).standings, 0);
  }

 private:
  std::int64_t each_;
  Scratch memory_;
  EntryRows<K> rows_;
  bool has_standings_;
};

/// One thread's reading and writing of bundles. Keys are read as ReadKey, and may be widened so
/// that their standings hold a very long axis.
template <typename K, typename ReadKey>
class Lines {
 public:
  Lines(const core::SetPlan& own_plan, Target target)
      : plan(own_plan),
        kernels(set_kernels<K>(target, needs_standings(plan))),
        reader_(plan, *plan.key, target) {}

  void read(const Stretch& lanes, core::Range positions, EntryRows<K> entries) {
    const std::int64_t most =
        entries.pitch == 1 ? KeyReader<ReadKey>::kLongestRow : kTileEntries / entries.pitch;
    for (std::int64_t first = positions.begin; first < positions.end; first += most) {
      const core::Loop rows{std::min(most, positions.end - first), plan.along.step};
      const EntryRows<K> into = entries.from(first - positions.begin);
      Stretch own = lanes;
      own.first.add(rows.step, first);
      auto* keys =
          reinterpret_cast<ReadKey*>(kWidens ? narrow_.data() : static_cast<void*>(into.keys));
      if (entries.pitch == 1) {
        reader_.read(own.first, rows, {1, {}}, keys, 0);
      } else {
        reader_.read_across(own.first, own.loop, rows, keys, into.pitch);
      }
      if (kWidens) std::copy_n(keys, rows.length * into.pitch, into.keys);
      kernels.set_standings(plan, into, first, rows.length, own);
    }
  }

  void write(const Stretch& lanes, core::Range sets, EntryRows<K> entries) const {
    Stretch results = lanes;
    results.first.add(plan.set_step, sets.begin);
    if (entries.pitch == 1)
      return kernels.write(plan, entries, {results.first, {sets.size(), plan.set_step}});
    for (std::int64_t row = 0; row < sets.size(); ++row, results.first.add(plan.set_step, 1))
      kernels.write(plan, entries.from(row), results);
  }

  const core::SetPlan& plan;
  const SetKernels<K> kernels;

 private:
  static constexpr bool kWidens = sizeof(K) != sizeof(ReadKey);

  KeyReader<ReadKey> reader_;
  std::vector<ReadKey> narrow_ = std::vector<ReadKey>(kWidens ? kTileEntries + kSpareKeys : 0);
};

}  // namespace argpeak::cpu
