// Chooses a reduction's method. It tries the plausible ways to assign the loops to each kernel, and
// takes the one for which cost.h estimates the fewest cycles.
//
// A kernel walks along one reduced loop (its "steps") and tracks several winners side by side (its
// "lanes"). A "block" is the input of one call of the kernel, and a "tile" is the outputs of that
// call. A block is "packed" if it is first copied to remove gaps, and "blended" if it is first
// copied to replace the elements that the `where` mask hides.
#include "cpu/reduce/choice.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>

#include "cpu/reduce/cost.h"
#include "cpu/reduce/scan.h"

namespace argpeak::cpu {
namespace {

using core::Loop;
using core::Loops;
using enum ReduceMethod;

/// The sizes of tiles. They are small enough that a tile's keys and positions stay in the
/// first-level cache while the input streams past.
constexpr std::int64_t kColumnTileBytes = kCanPrefetch ? 4096 : 16384;
constexpr std::int64_t kShortRowTileBytes = 4096;
constexpr std::int64_t kRowTileLanes = 1024;
/// A packed block has a fixed size. Its tile is kept narrow so that the block has enough steps to
/// pay for merging its winners with those of other blocks.
constexpr std::int64_t kPackedTileBytes = 512;
constexpr std::int64_t kPackedRows = 8;
/// For transposed outputs, a tile takes kSets sets of lanes, so that it fills a whole cache line of
/// 4-byte results. A set has at most kMostInSet lanes, which keeps such a tile in a near cache.
constexpr std::int64_t kSets = 16;
constexpr std::int64_t kMostInSet = 512;
/// Only this many of the innermost loops are tried in each role. The others are left to the code
/// that walks from block to block.
constexpr std::size_t kMostTried = 4;

std::atomic<std::optional<ReduceMethod>> forced;

/// A block that is copied with its mask applied must fit the first-level cache, so more lanes mean
/// fewer steps. Few lanes keep each call of the kernel long enough to outweigh the merge after it.
constexpr std::int64_t kBlendedBlock = 32768;
constexpr std::int64_t kBlendedTileBytes = 1024;
/// A mask whose memory order differs from the input's has to be transposed, which is efficient only
/// if a block has many rows.
constexpr std::int64_t kRowsUnderMask = 32;

std::int64_t largest_block(bool is_blended) { return is_blended ? kBlendedBlock : kLargestBlock; }

bool can_read_mask(const core::ReducePlan& plan, const Loops& loops, const Choice& choice,
                   Target target) {
  const core::KeyRule& rule = *plan.keys[0];
  if (!has_masked_kernels(plan.input.dtype) || choice.is_packed || !choice.sets.empty() ||
      choice.lanes.end - choice.lanes.begin > 1)
    return false;
  if (choice.method == rows || choice.method == medium_rows)
    return loops[choice.steps.begin].step.mask == 1;
  if (choice.method != columns || choice.lanes.empty()) return false;
  const Loop& lanes = loops[choice.lanes.begin];
  return lanes.length >= vector_lanes(target, rule.width) &&
         (lanes.step.mask == 0 || lanes.step.mask == 1);
}

class Chooser {
 public:
  Chooser(const core::ReducePlan& plan, const Loops& loops, Target target, bool is_blended)
      : plan_(plan),
        is_blended_(is_blended),
        loops_(loops),
        width_(plan.keys[0]->width),
        vector_(vector_lanes(target, width_)),
        is_mask_across_(is_blended && loops.size() > 1 && loops[0].step.mask > 1 &&
                        loops[1].step.mask == 1) {}

  Choice choose() {
    // Long rows of adjacent elements always get `rows`. Estimating the alternatives would add a
    // tenth to the time of a call on logits that are in the cache.
    if (loops_.size() <= 2 && plan_.reduced.size() == 1 && !is_kept(loops_[0]) &&
        loops_[0].step.input == width_ && loops_[0].length > kMediumRowVectors * vector_ &&
        !forced_)
      return {rows, false, {0, 1}, {1, loops_.size()}, {}, rows_in_block(loops_[0].length)};
    for (std::size_t i = 0; i < loops_.size(); ++i) {
      if (std::abs(loops_[i].step.output[0]) == plan_.outputs[0].width) nearest_ = i;
    }
    std::size_t tried = 0;
    for (std::size_t i = 0; i < loops_.size() && tried < kMostTried; ++i) {
      if (is_kept(loops_[i])) continue;
      ++tried;
      try_steps({i, i + 1}, loops_[i]);
    }
    if (tried == 0) try_steps({}, {1, {}});
    return best_;
  }

 private:
  /// The scalar target has only the two general methods, rows and columns.
  bool has_vectors() const { return vector_ > 1; }

  /// Tries every method with `steps`, which is at `place` in the list, as the loop to walk along.
  void try_steps(Places place, const Loop& steps) {
    place_ = place;
    steps_ = steps;
    const std::size_t first = next(0);
    for (const bool folds : {false, true}) {
      if (folds && plan_.reduced.size() < 2) break;
      folds_ = folds;
      try_columns(first);
      if (place.empty()) continue;
      for (std::size_t i = first; i < std::min(loops_.size(), first + kMostTried); i = next(i + 1))
        try_rows(i);
      if (!folds && (plan_.kept.empty() || forced_)) try_rows(loops_.size());
    }
  }

  void try_rows(std::size_t lanes) {
    const auto offer_as = [&](ReduceMethod method, bool is_packed, std::int64_t capacity) {
      offer_in_sets({method, is_packed, place_, run_from(lanes, capacity), {}, capacity});
    };
    const bool has_gaps = steps_.step.input != width_;
    const std::int64_t fitting = rows_in_block(steps_.length);
    if (steps_.length >= vector_) {
      const bool is_medium =
          has_vectors() && !has_gaps && steps_.length <= kMediumRowVectors * vector_;
      if (is_medium) offer_as(medium_rows, false, fitting);
      if (!is_medium || forced_) offer_as(rows, has_gaps, has_gaps ? kPackedRows : fitting);
    }
    // `short_rows` also transposes whatever lies between a row's elements, so the gaps must be
    // small.
    if (has_vectors() && steps_.step.input % width_ == 0 && steps_.step.input <= 16 &&
        (steps_.length - 1) * std::max(steps_.step.input, width_) < kShortRowSpan * width_)
      offer_as(short_rows, false,
               std::clamp(largest_block(is_blended_) / steps_.length, kMaxVectorBytes,
                          kShortRowTileBytes) /
                   width_);
  }

  void try_columns(std::size_t first) {
    const bool is_adjacent = first < loops_.size() && loops_[first].step.input == width_;
    const std::int64_t widest = (is_blended_ ? kBlendedTileBytes : kColumnTileBytes) / width_;
    const Places adjacent = is_adjacent ? run_from(first, widest) : Places{};
    if (!adjacent.empty()) offer_in_sets({columns, false, place_, adjacent, {}, widest});
    for (std::size_t i = first; i < std::min(loops_.size(), first + 2); i = next(i + 1)) {
      const std::int64_t capacity =
          std::clamp(kPackedBytes / steps_.length, kPackedTileBytes, kShortRowTileBytes) / width_;
      if (loops_[i].step.input != width_)
        offer({columns, true, place_, run_from(i, capacity), {}, capacity});
    }

    if (!has_vectors()) return offer({columns, false, place_, {}, {}, 1});
    const std::int64_t count = adjacent.count_in(loops_);
    const bool is_long_row = count == 1 && steps_.step.input == width_ && steps_.length >= vector_;
    if (count > widest / 2 || (is_long_row && !forced_)) return;
    const std::int64_t room =
        std::min(kShortRowTileBytes, largest_block(is_blended_) / steps_.length) / width_;
    const std::int64_t most_sets = std::max<std::int64_t>(room / count, 4);
    offer({matrices, false, place_, adjacent, {}, count});
    const std::size_t outer = next(adjacent.empty() ? first : adjacent.end);
    for (std::size_t i = outer; i < std::min(loops_.size(), outer + kMostTried); i = next(i + 1))
      offer({matrices, false, place_, adjacent, run_from(i, most_sets), most_sets * count});
  }

  std::int64_t rows_in_block(std::int64_t length) const {
    return std::clamp<std::int64_t>(largest_block(is_blended_) / width_ / length,
                                    is_mask_across_ ? kRowsUnderMask : 1, kRowTileLanes);
  }

  std::size_t next(std::size_t place) const { return place_.has(place) ? place + 1 : place; }

  /// Gives the loops from `first` on that continue each other in the input. It stops adding loops
  /// once they have more than half of `capacity` iterations.
  Places run_from(std::size_t first, std::int64_t capacity) const {
    Places run{first, first};
    for (std::int64_t count = 1; run.end < loops_.size() && (run.empty() || count <= capacity / 2);
         count *= loops_[run.end++].length) {
      const Loop& loop = loops_[run.end];
      const std::int64_t stride = loops_[first].step.input;
      if (place_.has(run.end) || (!folds_ && !is_kept(loop)) ||
          loop.step.input - stride != stride * (count - 1))
        break;
    }
    return run;
  }

  /// Offers `choice`. If its lanes are not adjacent in the output, it also offers a variant that
  /// takes several sets of lanes along the loop that is, so that results are written in whole cache
  /// lines.
  void offer_in_sets(Choice choice) {
    offer(choice);
    if (choice.is_packed || choice.lanes.empty() || choice.lanes.has(nearest_) ||
        nearest_ == loops_.size())
      return;
    while (choice.lanes.count_in(loops_) > kMostInSet) --choice.lanes.end;
    if (choice.lanes.empty()) return;
    choice.sets = {nearest_, nearest_ + 1};
    choice.capacity = choice.lanes.count_in(loops_) * kSets;
    offer(choice);
  }

  /// Keeps `choice` if its estimate is the lowest so far.
  void offer(const Choice& choice) {
    double cycles =
        cycles_for(plan_, loops_, choice, vector_) * (forced_ == choice.method ? 1e-9 : 1);
    if (is_mask_across_ && choice.lanes.empty()) cycles *= kRowsUnderMask;
    if (cycles >= least_) return;
    least_ = cycles;
    best_ = choice;
  }

  const core::ReducePlan& plan_;
  bool is_blended_;
  const Loops& loops_;
  std::int64_t width_;
  std::int64_t vector_;
  /// True if the mask is adjacent along the second loop rather than the first, and must be
  /// transposed.
  bool is_mask_across_;
  std::optional<ReduceMethod> forced_ = forced;
  /// The position of the loop along which the outputs are adjacent, or loops_.size() if there is
  /// none.
  std::size_t nearest_ = loops_.size();

  // The trial in progress: the position of the loop of steps, that loop itself, and whether the
  // lanes may span reduced loops.
  Places place_;
  Loop steps_{};
  bool folds_ = false;

  Choice best_;
  double least_ = HUGE_VAL;
};

}  // namespace

Loops all_loops(const core::ReducePlan& plan) {
  Loops loops;
  const Loop* reduced = plan.reduced.begin();
  for (const Loop& kept : plan.kept) {
    while (reduced != plan.reduced.end() &&
           (reduced->step.input <= kept.step.input || kept.step.input == 0))
      loops.push_back(*reduced++);
    loops.push_back(kept);
  }
  while (reduced != plan.reduced.end()) loops.push_back(*reduced++);
  return loops;
}

Choice choose(const core::ReducePlan& plan, const Loops& loops, Target target) {
  Choice choice = Chooser(plan, loops, target, false).choose();
  if (plan.mask.handle == nullptr || can_read_mask(plan, loops, choice, target)) return choice;
  choice = Chooser(plan, loops, target, true).choose();
  choice.is_blended = true;
  return choice;
}

std::int64_t most_steps(const core::ReducePlan& plan, const Choice& choice, std::int64_t lanes) {
  const std::int64_t width = plan.keys[0]->width;
  if (choice.method == medium_rows || choice.method == short_rows) return INT64_MAX;
  // Only `matrices` scans all the sets in one call. For the other methods, the limit applies to the
  // lanes of one set.
  if (choice.method != matrices && !choice.sets.empty()) lanes = choice.capacity / kSets;
  const std::int64_t steps =
      (choice.is_packed ? kPackedBytes : largest_block(choice.is_blended)) / (lanes * width);
  const bool counts_in_lanes =
      choice.method != rows && core::has_indices(plan.returns) && width < 4;
  return counts_in_lanes ? std::min(steps, std::int64_t{1} << (8 * width)) : steps;
}

ReduceMethod method_for(const core::ReducePlan& plan) {
  return choose(plan, all_loops(plan), active_target()).method;
}

void force_reduce_method(std::optional<ReduceMethod> method) { forced = method; }

}  // namespace argpeak::cpu
