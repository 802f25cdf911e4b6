// Goes through all the sets of a call, and shares them among threads.
//
// A line is one row along the chosen axis. A set is the elements of a line that are ranked against
// each other: all of them, or one of the groups that `over` makes. A "team" is the threads that
// work on one set together.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/cut_plan.h"
#include "core/odometer.h"
#include "cpu/rank/label_order.h"
#include "cpu/rank/set_reader.h"
#include "cpu/simd/scratch.h"
#include "cpu/threads/threads.h"

namespace argpeak::cpu {

/// Tells whether a set of this size is "staged": all its keys are copied to scratch memory, and the
/// wanted ones are selected from that copy.
bool is_staged(std::int64_t size);

/// The sizes from which a team works out how much memory to allocate.
struct TeamNeeds {
  int workers;
  std::int64_t largest_set;
  /// No staged set has more elements than this.
  std::int64_t largest_staged;
  /// The number of neighbouring lines that are staged together, so that they share the cache lines
  /// that are fetched.
  std::int64_t lines;
};

class SetWalk {
 public:
  /// For Labels, this lists the positions in each group. All the lines share that list.
  explicit SetWalk(const core::CutPlan& plan);

  Set set_at(const core::Offsets& line, std::int64_t number) const;
  std::int64_t largest_set() const { return needs_.largest_set; }

  /// Processes every set. If there are many sets, each thread is a team of its own. If there are
  /// only a few long ones, all the threads form one team.
  ///
  /// First every team is constructed as Team(plan, needs), then before_writing() is called, and
  /// then the work starts. A team must allocate only in its constructor, so that a call which runs
  /// out of memory leaves its outputs untouched. team.take(set, lines) must process that set in
  /// each of the neighbouring lines of the loop `lines`.
  template <typename Team, typename Plan, typename BeforeWriting>
  void run(const Plan& plan, const BeforeWriting& before_writing) const {
    std::vector<std::unique_ptr<Team>> teams(team_count_);
    for (auto& team : teams) team = std::make_unique<Team>(plan, needs_);
    before_writing();
    if (item_count_ == 0) return;
    for_each_share(team_count_, item_count_, [&](int team, Range share) {
      core::Odometer batch(batches_, plan_.origin, share.begin / plan_.set_count);
      std::int64_t set = share.begin % plan_.set_count;
      for (std::int64_t item = share.begin; item < share.end; ++item) {
        const std::int64_t lines_left = across_.length - batch.counter(0) * needs_.lines;
        teams[team]->take(set_at(batch.offsets(), set),
                          {std::min(needs_.lines, lines_left), across_.step});
        if (++set < plan_.set_count) continue;
        set = 0;
        batch.advance();
      }
    });
  }

 private:
  std::int64_t find_largest_set() const;

  const core::CutPlan& plan_;
  std::int64_t length_;
  std::optional<LabelOrder> by_label_;
  TeamNeeds needs_{1, INT64_MAX, 0, 1};
  /// across_ is the innermost loop over the lines. batches_ has all the loops over the lines, but
  /// its innermost steps over needs_.lines lines at a time, which are one batch.
  core::Loop across_{1, {}};
  core::Loops batches_;
  /// The work is shared out in items. An item is one set, in all the lines of one batch.
  std::int64_t item_count_ = 0;
  int team_count_ = 1;
};

}  // namespace argpeak::cpu
