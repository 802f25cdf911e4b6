// Chooses the kernel ("method") for a reduction. The chooser tries the plausible ways to assign the
// reduction's loops to each kernel, and takes the way for which cost.h estimates the fewest cycles.
//
// A loop is "kept" if it moves from one output to the next, and "reduced" otherwise. A kernel walks
// along one reduced loop (its "steps") and tracks several winners side by side (its "lanes"). A
// "block" is the input of one call of the kernel, and a "tile" is the outputs of that call. A block
// may repeat its lanes at several offsets in the input, and each repetition is a "slab". A block is
// "packed" if it is first copied to remove gaps between its elements, and "blended" if it is first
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

/// The most lanes in a tile for each method, counted in bytes of elements or in lanes. The tiles
/// are small enough that their winners and the winners' positions stay in the first-level cache
/// while the input streams past.
constexpr std::int64_t kColumnTileBytes = kCanPrefetch ? 4096 : 16384;
constexpr std::int64_t kShortRowTileBytes = 4096;
constexpr std::int64_t kRowTileLanes = 1024;
/// A packed block must fit a buffer of kPackedBytes, so more lanes mean fewer steps. These two
/// numbers keep the lanes few, so that a block has enough steps to outweigh the cost of merging its
/// winners with those of other blocks. The first is for `columns`, and the second for `rows`.
constexpr std::int64_t kPackedTileBytes = 512;
constexpr std::int64_t kPackedRows = 8;
/// If neighbouring lanes have results that are far apart in the output, a block takes kSlabs slabs
/// whose results are adjacent, which fills a whole cache line of 4-byte results. Each slab has at
/// most kMostInSlab lanes, so that the tile still fits a cache near the core.
constexpr std::int64_t kSlabs = 16;
constexpr std::int64_t kMostInSlab = 512;
/// The chooser tries at most this many loops, those with the smallest input strides, as the steps,
/// as the start of the lanes and as the start of the slabs. That bounds the time spent choosing.
constexpr std::size_t kMostTried = 4;
/// The same limit for the lanes of packed `columns`. It is lower because packing copies along the
/// lanes, which is slow for a loop with a large stride.
constexpr std::size_t kMostTriedPacked = 2;
/// The most bytes from one element of a row to the next for `short_rows`. That kernel transposes
/// the gaps between the elements too, so wide gaps would waste most of its work.
constexpr std::int64_t kLongestShortRowStep = 16;
/// Multiplies the estimate of a method that a test has forced, so that the method wins wherever it
/// is offered at all.
constexpr double kForcedDiscount = 1e-9;

std::atomic<std::optional<ReduceMethod>> forced;

/// The bytes in a blended block, which must fit the first-level cache, and the bytes in one row of
/// its lanes. With a fixed size, more lanes mean fewer steps. So the lanes are kept few, which
/// gives each call of the kernel enough steps to outweigh the merge that follows it.
constexpr std::int64_t kBlendedBlock = 32768;
constexpr std::int64_t kBlendedTileBytes = 1024;
/// The fewest rows in a block if the mask's memory order differs from the input's. Such a mask has
/// to be transposed, which is efficient only for many rows at once.
constexpr std::int64_t kRowsUnderMask = 32;

std::int64_t largest_block(bool is_blended) { return is_blended ? kBlendedBlock : kLargestBlock; }

bool can_read_mask(const core::ReducePlan& plan, const Loops& loops, const Choice& choice,
                   Target target) {
  const core::KeyRule& rule = *plan.keys[0];
  if (!has_masked_kernels(plan.input.dtype) || choice.is_packed || !choice.slabs.empty() ||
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
    // Long rows of adjacent elements always get `rows`, without any estimates. For a small input
    // that is in the cache, such as one row of logits, the estimates would add a tenth to the
    // call's time.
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
  /// False for the scalar instruction set, for which only `rows` and `columns` are compiled.
  bool has_vectors() const { return vector_ > 1; }

  /// Offers every method with `steps` as the loop that the kernel walks along. `place` is that
  /// loop's position in loops_.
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
      offer_in_slabs({method, is_packed, place_, run_from(lanes, capacity), {}, capacity});
    };
    const bool has_gaps = steps_.step.input != width_;
    const std::int64_t fitting = rows_in_block(steps_.length);
    if (steps_.length >= vector_) {
      const bool is_medium =
          has_vectors() && !has_gaps && steps_.length <= kMediumRowVectors * vector_;
      if (is_medium) offer_as(medium_rows, false, fitting);
      if (!is_medium || forced_) offer_as(rows, has_gaps, has_gaps ? kPackedRows : fitting);
    }
    // `short_rows` transposes each row together with its gaps, so the whole span of a row must fit
    // that kernel's scratch memory.
    if (has_vectors() && steps_.step.input % width_ == 0 &&
        steps_.step.input <= kLongestShortRowStep &&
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
    if (!adjacent.empty()) offer_in_slabs({columns, false, place_, adjacent, {}, widest});
    for (std::size_t i = first; i < std::min(loops_.size(), first + kMostTriedPacked);
         i = next(i + 1)) {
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
    const std::int64_t most_slabs = std::max<std::int64_t>(room / count, kMatrixStreams);
    offer({matrices, false, place_, adjacent, {}, count});
    const std::size_t outer = next(adjacent.empty() ? first : adjacent.end);
    for (std::size_t i = outer; i < std::min(loops_.size(), outer + kMostTried); i = next(i + 1))
      offer({matrices, false, place_, adjacent, run_from(i, most_slabs), most_slabs * count});
  }

  std::int64_t rows_in_block(std::int64_t length) const {
    return std::clamp<std::int64_t>(largest_block(is_blended_) / width_ / length,
                                    is_mask_across_ ? kRowsUnderMask : 1, kRowTileLanes);
  }

  std::size_t next(std::size_t place) const { return place_.has(place) ? place + 1 : place; }

  /// Gives consecutive loops, from position `first` on, that together visit evenly spaced
  /// addresses, as the two loops over a dense matrix do. They can then be treated as a single loop.
  /// No more loops are added once the run has more than half of `capacity` iterations.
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

  /// Offers `choice`. If the loop along which the outputs are adjacent is not among the lanes, each
  /// result would go to a different cache line. A second variant is then offered too, with several
  /// slabs along that loop, so that whole cache lines are written at a time.
  void offer_in_slabs(Choice choice) {
    offer(choice);
    if (choice.is_packed || choice.lanes.empty() || choice.lanes.has(nearest_) ||
        nearest_ == loops_.size())
      return;
    while (choice.lanes.count_in(loops_) > kMostInSlab) --choice.lanes.end;
    if (choice.lanes.empty()) return;
    choice.slabs = {nearest_, nearest_ + 1};
    choice.capacity = choice.lanes.count_in(loops_) * kSlabs;
    offer(choice);
  }

  /// Keeps `choice` if its estimate is the lowest so far.
  void offer(const Choice& choice) {
    double cycles = cycles_for(plan_, loops_, choice, vector_) *
                    (forced_ == choice.method ? kForcedDiscount : 1);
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
  /// True if the mask must be transposed: its bytes are adjacent along loops_[1], but not along
  /// loops_[0], which is the input's innermost loop.
  bool is_mask_across_;
  std::optional<ReduceMethod> forced_ = forced;
  /// The position of the loop along which the outputs are adjacent, or loops_.size() if there is
  /// none.
  std::size_t nearest_ = loops_.size();

  // The assignment that try_steps() is trying. place_ is the position in loops_ of the loop that
  // the kernel would walk along, and steps_ is that loop. folds_ tells whether the lanes may span
  // reduced loops as well as kept ones.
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
  // Only `matrices` scans all the slabs in one call. For the other methods, the limit applies to
  // the lanes of one slab.
  if (choice.method != matrices && !choice.slabs.empty()) lanes = choice.capacity / kSlabs;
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
