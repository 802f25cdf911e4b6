// Goes through all the sets of a call, and shares them among threads.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/cut_plan.h"
#include "core/odometer.h"
#include "cpu/rank/set_reader.h"
#include "cpu/simd/scratch.h"
#include "cpu/threads/threads.h"

namespace argpeak::cpu {

/// Whether all the keys of a set of this size are copied to scratch memory, and selected there.
bool is_staged(std::int64_t size);

/// What a team must have room for.
struct TeamNeeds {
  int workers;
  std::int64_t largest_set;
  /// The size of the largest set that is staged, or an upper bound.
  std::int64_t largest_staged;
  /// So many neighbouring lines are staged together.
  std::int64_t lines;
};

class SetWalk {
 public:
  /// Labels are sorted into a list of members here, once for all lines.
  explicit SetWalk(const core::CutPlan& plan);

  Set set_at(const core::Offsets& line, std::int64_t number) const;
  std::int64_t largest_set() const { return needs_.largest_set; }

  /// A team is the threads that work on one set at a time. Many sets get a team of one on each
  /// thread, and a few long ones get one team of all threads.
  ///
  /// Every team is made by Team(plan, needs) before before_writing() and any work. A team must
  /// allocate nothing later, so that a call which lacks memory leaves its outputs untouched.
  /// team.take(set, lines) then does the same set in each of some neighbouring lines.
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
  void sort_by_label();
  std::int64_t find_largest_set() const;

  const core::CutPlan& plan_;
  std::int64_t length_;
  /// The members of label i are members_[starts_[i]] up to before members_[starts_[i + 1]].
  std::vector<std::int64_t> starts_;
  std::span<std::int64_t> members_;
  Arena memory_;
  TeamNeeds needs_{1, INT64_MAX, 0, 1};
  /// The innermost loop over lines, and all those loops with that one cut into batches.
  core::Loop across_{1, {}};
  core::Loops batches_;
  /// An item is one set in one batch of lines.
  std::int64_t item_count_ = 0;
  int team_count_ = 1;
};

}  // namespace argpeak::cpu
