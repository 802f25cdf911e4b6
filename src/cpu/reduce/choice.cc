// Chooses the method, by a rough count of cycles for each way to lay the loops over a kernel.
#include "cpu/reduce/choice.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstdlib>

#include "core/arithmetic.h"
#include "cpu/reduce/scan.h"

namespace argpeak::cpu {
namespace {

using core::divide_up;
using core::Loop;
using core::Loops;
using enum ReduceMethod;

/// A tile's keys and positions stay in the first-level cache beside the rows streaming past.
constexpr std::int64_t kColumnTileBytes = kCanPrefetch ? 4096 : 16384;
constexpr std::int64_t kShortRowTileBytes = 4096;
constexpr std::int64_t kRowTileLanes = 1024;
/// Packed tiles are narrow so that a block holds enough steps to be worth a merge.
constexpr std::int64_t kPackedTileBytes = 512;
constexpr std::int64_t kPackedRows = 8;
/// Loops further out than this are left to the walks around the kernel.
constexpr std::size_t kMostTried = 4;

std::atomic<std::optional<ReduceMethod>> forced;

double real(std::int64_t count) { return static_cast<double>(count); }

class Chooser {
 public:
  Chooser(const core::ReducePlan& plan, const Loops& loops, Target target)
      : plan_(plan),
        loops_(loops),
        width_(plan.keys[0]->width),
        vector_(vector_lanes(target, width_)),
        with_indices_(core::has_indices(plan.returns)) {}

  Choice choose() {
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
      offer({method, is_packed, place_, run_from(lanes, capacity), {}, capacity});
    };
    const bool has_gaps = steps_.step.input != width_;
    const std::int64_t fitting =
        std::clamp<std::int64_t>(kLargestBlock / width_ / steps_.length, 1, kRowTileLanes);
    if (steps_.length >= vector_) {
      const bool is_medium = !has_gaps && steps_.length <= kMediumRowVectors * vector_;
      if (is_medium) offer_as(medium_rows, false, fitting);
      if (!is_medium || forced_) offer_as(rows, has_gaps, has_gaps ? kPackedRows : fitting);
    }
    // Transposing handles the elements between the steps too, so they must be few.
    if (steps_.step.input % width_ == 0 && steps_.step.input <= 16 &&
        (steps_.length - 1) * steps_.step.input < kShortRowSpan * width_)
      offer_as(short_rows, false, kShortRowTileBytes / width_);
  }

  void try_columns(std::size_t first) {
    const bool is_adjacent = first < loops_.size() && loops_[first].step.input == width_;
    const std::int64_t widest = kColumnTileBytes / width_;
    const Places adjacent = is_adjacent ? run_from(first, widest) : Places{};
    if (!adjacent.empty()) offer({columns, false, place_, adjacent, {}, widest});
    for (std::size_t i = first; i < std::min(loops_.size(), first + 2); i = next(i + 1)) {
      const std::int64_t capacity =
          std::clamp(kPackedBytes / steps_.length, kPackedTileBytes, kShortRowTileBytes) / width_;
      if (loops_[i].step.input != width_)
        offer({columns, true, place_, run_from(i, capacity), {}, capacity});
    }

    const std::int64_t count = count_of(adjacent);
    const bool is_long_row = count == 1 && steps_.step.input == width_ && steps_.length >= vector_;
    if (count > widest / 2 || (is_long_row && !forced_)) return;
    const std::int64_t room = std::min(kShortRowTileBytes, kLargestBlock / steps_.length) / width_;
    const std::int64_t most_sets = std::max<std::int64_t>(room / count, 4);
    offer({matrices, false, place_, adjacent, {}, count});
    const std::size_t outer = next(adjacent.empty() ? first : adjacent.end);
    for (std::size_t i = outer; i < std::min(loops_.size(), outer + kMostTried); i = next(i + 1))
      offer({matrices, false, place_, adjacent, run_from(i, most_sets), most_sets * count});
  }

  std::size_t next(std::size_t place) const { return place_.has(place) ? place + 1 : place; }

  /// The loops from `first` on that continue each other in the input.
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

  std::int64_t count_of(Places places) const {
    std::int64_t count = 1;
    for (std::size_t i = places.begin; i < places.end; ++i) count *= loops_[i].length;
    return count;
  }

  void offer(const Choice& choice) {
    const double cycles = cycles_for(choice) * (forced_ == choice.method ? 1e-9 : 1);
    if (cycles >= least_) return;
    least_ = cycles;
    best_ = choice;
  }

  /// For each element of the input.
  double cycles_for(const Choice& choice) const {
    const std::int64_t across = std::min(count_of(choice.lanes), choice.capacity);
    const std::int64_t sets = std::min(count_of(choice.sets), choice.capacity / across);
    const std::int64_t lanes = across * sets;
    const std::int64_t steps = std::min(steps_.length, most_steps(plan_, choice, lanes));
    double block = 250 + scanning(choice, across, sets, steps) + fetching(choice, lanes, steps);
    if (choice.is_packed) block += packing(choice, lanes, steps);

    std::int64_t outputs = 1;
    std::int64_t run = 0;
    std::int64_t nearest = INT64_MAX;
    bool is_dense = true;
    for_each_in_box(choice, lanes, [&](const Loop& loop) {
      if (!is_kept(loop)) return;
      is_dense &= loop.step.output[0] == outputs * plan_.outputs[0].width;
      outputs *= loop.length;
      if (std::abs(loop.step.output[0]) >= nearest) return;
      nearest = std::abs(loop.step.output[0]);
      run = loop.length;
    });
    double tile = 100 + real(outputs) * (is_dense || outputs == 1 ? 0.3 : 1.5 + 8 / real(run));
    if (outputs > 1 && nearest >= kCacheLine) tile += 4 * real(outputs);
    if (outputs < lanes) tile += 3 * real(lanes);
    const double blocks =
        real(core::iteration_count(plan_.reduced)) * real(outputs) / real(lanes * steps);
    if (blocks > 1 || outputs < lanes) block += real(lanes) * (with_indices_ ? 1 : 0.1);
    return (block + tile / blocks) / real(lanes * steps);
  }

  /// Visits the loops of the lanes and the sets, cut to one block.
  template <typename Visit>
  void for_each_in_box(const Choice& choice, std::int64_t lanes, const Visit& visit) const {
    for (const Places places : {choice.lanes, choice.sets}) {
      for (std::size_t i = places.begin; i < places.end; ++i) {
        const std::int64_t length = std::min(loops_[i].length, lanes);
        visit(Loop{length, loops_[i].step});
        lanes /= length;
      }
    }
  }

  /// The kernel's own cycles for a block.
  double scanning(const Choice& choice, std::int64_t across, std::int64_t sets,
                  std::int64_t steps) const {
    const bool is_half = width_ == 2 && plan_.keys[0]->kind == core::KeyKind::floating;
    const auto sides = static_cast<double>(core::side_count(plan_.returns));
    const double vector = (is_half ? 2 : 0.5) + sides * (with_indices_ ? 1.7 : 0.8);
    const double along = real(divide_up(steps, vector_));
    const double vectors = real(divide_up(across, vector_));
    switch (choice.method) {
      case rows:
        return real(across) * (along * (is_half ? 3 : 1.5) + (with_indices_ ? 60 : 30));
      case medium_rows:
        return real(across) * along * std::max(vector, 1.8) + vectors * real(vector_) * sides *
                                                                  (!with_indices_ ? 3.5
                                                                   : width_ == 1  ? 14
                                                                                  : 10);
      case short_rows: {
        const std::int64_t span = (steps - 1) * steps_.step.input + width_;
        // Two to four narrow elements are taken apart by a few shuffles each.
        const bool is_tiny = width_ <= 2 && span == steps * width_ && steps <= 4 &&
                             !choice.lanes.empty() && loops_[choice.lanes.begin].step.input == span;
        const double shuffles = (real(std::countr_zero(16U / static_cast<unsigned>(width_))) + 1) *
                                (vector_ * width_ == kMaxVectorBytes ? 1.5 : 0.7);
        const double turning =
            is_tiny ? 4 * real(steps) : real(core::round_up(span, 16) / width_) * shuffles;
        const bool is_in_registers = width_ >= 4 && span == steps * width_ && span >= 16;
        return vectors * (turning + real(steps) * vector * 0.8 + (is_in_registers ? 8 : 25)) +
               (across < vector_ ? real(vector_ * (8 + span / 16)) : 0);
      }
      case columns:
        return vectors * real(steps) * std::max(vector * 1.2, vectors < 4 ? 3.5 : 0);
      default: {
        const std::int64_t folds = folds_for(across, steps, steps_.step.input, width_, vector_);
        const double merging = real(std::bit_width(static_cast<std::uint64_t>(folds - 1)));
        // A wide matrix that is large, or alone, defeats the prefetches.
        const double far = vectors > 3 && (steps * across * width_ > 16384 || sets == 1) ? 1.8 : 1;
        const double idle = sets < 4 && steps < 16 * folds ? 4 / real(sets) : 1;
        return real(sets) * (vectors * (real(divide_up(steps, folds)) * vector * far * idle + 3) +
                             merging * sides * (with_indices_ ? 6 : 2.5));
      }
    }
  }

  double packing(const Choice& choice, std::int64_t lanes, std::int64_t steps) const {
    const bool is_rows = choice.method == rows;
    const std::int64_t stride = is_rows                ? steps_.step.input
                                : choice.lanes.empty() ? 0
                                                       : loops_[choice.lanes.begin].step.input;
    const bool has_shuffles = stride % width_ == 0 && stride > width_ && stride <= 4 * width_;
    const double each = has_shuffles ? (width_ < 4 ? 0.8 * real(stride / width_) : 1.2) *
                                           real(stride / width_) / real(vector_)
                                     : 1;
    return real(lanes * steps) * each + 25 * real(is_rows ? lanes : steps);
  }

  /// A block's cache lines, and the start of each run of them.
  double fetching(const Choice& choice, std::int64_t lanes, std::int64_t steps) const {
    Loops box;
    box.push_back({steps, steps_.step});
    for_each_in_box(choice, lanes, [&](const Loop& loop) { box.push_back(loop); });
    std::sort(box.begin(), box.end(),
              [](const Loop& a, const Loop& b) { return a.step.input < b.step.input; });
    double extent = real(width_);
    double runs = 1;
    for (const Loop& loop : box) {
      if (real(loop.step.input) <= extent + kCacheLine) {
        extent += real(loop.length - 1) * real(loop.step.input);
      } else {
        runs *= real(loop.length);
      }
    }
    return runs * (2 * extent / kCacheLine + 8);
  }

  const core::ReducePlan& plan_;
  const Loops& loops_;
  std::int64_t width_;
  std::int64_t vector_;
  bool with_indices_;
  std::optional<ReduceMethod> forced_ = forced;

  // What is being tried: the steps, and whether reduced loops may be lanes.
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
  return Chooser(plan, loops, target).choose();
}

std::int64_t most_steps(const core::ReducePlan& plan, const Choice& choice, std::int64_t lanes) {
  const std::int64_t width = plan.keys[0]->width;
  if (choice.method == medium_rows || choice.method == short_rows) return INT64_MAX;
  const std::int64_t steps = (choice.is_packed ? kPackedBytes : kLargestBlock) / (lanes * width);
  const bool counts_in_lanes =
      choice.method != rows && core::has_indices(plan.returns) && width < 4;
  return counts_in_lanes ? std::min(steps, std::int64_t{1} << (8 * width)) : steps;
}

ReduceMethod method_for(const core::ReducePlan& plan) {
  return choose(plan, all_loops(plan), active_target()).method;
}

void force_reduce_method(std::optional<ReduceMethod> method) { forced = method; }

}  // namespace argpeak::cpu
