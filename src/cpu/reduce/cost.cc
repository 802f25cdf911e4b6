// Estimates the cycles of one way to run a reduction, so that choice.cc can take the quickest.
//
// A kernel call scans a "block" of the input. The block has several "lanes", which are sequences of
// "steps" elements that each get a winner. The lanes may be repeated in several "slabs" (choice.h).
// A "tile" is the outputs that one or more blocks produce. The estimate adds up the work on each
// block and on each tile, and divides by the number of elements.
//
// The numbers in the formulas are cycles, fitted to timings of every kernel on the same inputs. The
// timings were taken with the input in the second-level cache of a Xeon, with AVX2 and AVX-512.
#include "cpu/reduce/cost.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "core/arithmetic.h"
#include "cpu/reduce/scan.h"

namespace argpeak::cpu {
namespace {

using core::divide_up;
using core::Loop;
using core::Loops;
using enum ReduceMethod;

/// The fixed cycles of each call of a kernel, of each block, and of each tile.
constexpr double kCallCycles = 150;
constexpr double kBlockCycles = 100;
constexpr double kTileCycles = 100;
/// A matrix whose columns take fewer loads than this is too short for the matrices kernel to gain
/// much by scanning several parts of it side by side.
constexpr std::int64_t kFewLoads = 16;

double real(std::int64_t count) { return static_cast<double>(count); }

class Estimate {
 public:
  Estimate(const core::ReducePlan& plan, const Loops& loops, const Choice& choice,
           std::int64_t vector_lanes)
      : plan_(plan),
        loops_(loops),
        choice_(choice),
        steps_(choice.steps.empty() ? Loop{1, {}} : loops[choice.steps.begin]),
        lane_stride_(choice.lanes.empty() ? 0 : loops[choice.lanes.begin].step.input),
        width_(plan.keys[0]->width),
        vector_(vector_lanes),
        with_indices_(core::has_indices(plan.returns)) {}

  /// Gives the cycles for each element of the input. A block costs the kernel's scan and its loads
  /// from memory. If an output needs several blocks or several lanes, the block also costs a merge
  /// into the winners so far. A tile costs the writing of its results and, if several lanes share
  /// an output, the merging of those lanes.
  double cycles() const {
    const std::int64_t across = std::min(choice_.lanes.count_in(loops_), choice_.capacity);
    const std::int64_t slabs = std::min(choice_.slabs.count_in(loops_), choice_.capacity / across);
    const std::int64_t lanes = across * slabs;
    const std::int64_t steps = std::min(steps_.length, most_steps(plan_, choice_, lanes));
    const std::int64_t calls = choice_.method == matrices ? 1 : slabs;
    double block = real(calls) * (kCallCycles + scanning(across, slabs / calls, steps)) +
                   kBlockCycles + fetching(lanes, steps);
    if (choice_.is_packed) block += packing(lanes, steps);

    std::int64_t outputs = 1;
    std::int64_t run = 0;
    std::int64_t nearest = INT64_MAX;
    bool is_dense = true;
    for_each_in_box(lanes, [&](const Loop& loop) {
      if (!is_kept(loop)) return;
      is_dense &= loop.step.output[0] == outputs * plan_.outputs[0].width;
      outputs *= loop.length;
      if (std::abs(loop.step.output[0]) >= nearest) return;
      nearest = std::abs(loop.step.output[0]);
      run = loop.length;
    });
    double tile =
        kTileCycles + real(outputs) * (is_dense || outputs == 1 ? 0.3 : 1.5 + 8 / real(run));
    if (outputs > 1 && nearest >= kCacheLine) tile += 8 * real(outputs);
    if (outputs < lanes) tile += 3 * real(lanes);
    const double blocks =
        real(core::iteration_count(plan_.reduced)) * real(outputs) / real(lanes * steps);
    if (blocks > 1 || outputs < lanes) block += real(lanes) * (with_indices_ ? 1 : 0.1);
    return (block + tile / blocks) / real(lanes * steps);
  }

 private:
  /// Calls visit(loop) for the loops that the lanes span, and then for those that the slabs span. A
  /// block has only `lanes` lanes in all, so each loop is first shortened to the part that one
  /// block covers.
  template <typename Visit>
  void for_each_in_box(std::int64_t lanes, const Visit& visit) const {
    for (const Places places : {choice_.lanes, choice_.slabs}) {
      for (std::size_t i = places.begin; i < places.end; ++i) {
        const std::int64_t length = std::min(loops_[i].length, lanes);
        visit(Loop{length, loops_[i].step});
        lanes /= length;
      }
    }
  }

  /// Gives the cycles that one call of the kernel spends computing, without waiting for memory. The
  /// call scans `slabs` slabs, each with `across` lanes of `steps` elements.
  double scanning(std::int64_t across, std::int64_t slabs, std::int64_t steps) const {
    const bool is_half = width_ <= 2 && plan_.keys[0]->kind == core::KeyKind::floating;
    const auto sides = static_cast<double>(core::side_count(plan_.returns));
    const double vector = (is_half ? 2 : 0.5) + sides * (with_indices_ ? 1.7 : 0.8);
    const double along = real(divide_up(steps, vector_));
    const double vectors = real(divide_up(across, vector_));
    switch (choice_.method) {
      case rows:
        return real(across) * (along * (is_half ? 3 : 1.5) + (with_indices_ ? 60 : 30));
      case medium_rows: {
        const double tree = with_indices_ ? (width_ == 1 ? 14 : 10) : 3.5;
        return real(across) * along * std::max(vector, 1.8) +
               vectors * real(vector_) * sides * tree;
      }
      case short_rows: {
        const std::int64_t span = (steps - 1) * steps_.step.input + width_;
        // Adjacent rows of two to four 8-bit or 16-bit elements have a cheaper transposition than
        // other rows, which takes a few shuffles for each element of a row.
        const bool is_tiny =
            width_ <= 2 && span == steps * width_ && steps <= 4 && lane_stride_ == span;
        const double shuffles = (real(std::countr_zero(16U / static_cast<unsigned>(width_))) + 1) *
                                (vector_ * width_ == kMaxVectorBytes ? 1.5 : 0.7);
        const double turning =
            is_tiny ? 4 * real(steps) : real(core::round_up(span, 16)) / real(width_) * shuffles;
        const bool is_in_registers = width_ >= 4 && span == steps * width_ && span >= 16;
        return vectors * (turning + real(steps) * vector * 0.8 + (is_in_registers ? 8 : 25)) +
               (across < vector_ ? real(vector_) * (8 + real(span) / 16) : 0);
      }
      case columns:
        return vectors * real(steps) * std::max(vector * 1.2, vectors < 4 ? 3.5 : 0);
      default: {
        const std::int64_t folds = folds_for(across, steps, steps_.step.input, width_, vector_);
        const auto merging =
            static_cast<double>(std::bit_width(static_cast<std::uint64_t>(folds - 1)));
        // For matrices that are four or more vectors wide, the kernel prefetches the next matrix.
        // That does not help if the matrices are too large for the cache, or if there is only one.
        const double far =
            vectors > 3 && (steps * across * width_ > kSmallMatrixBytes || slabs == 1) ? 1.8 : 1;
        // The kernel works on kMatrixStreams matrices at once, so fewer short ones take as long as
        // that many.
        const double idle = slabs < kMatrixStreams && steps < kFewLoads * folds
                                ? real(kMatrixStreams) / real(slabs)
                                : 1;
        return real(slabs) * (vectors * (real(divide_up(steps, folds)) * vector * far * idle + 3) +
                              merging * sides * (with_indices_ ? 6 : 2.5));
      }
    }
  }

  /// The cycles to copy a block into scratch memory without its gaps.
  double packing(std::int64_t lanes, std::int64_t steps) const {
    const bool is_rows = choice_.method == rows;
    const double spacing = real(is_rows ? steps_.step.input : lane_stride_) / real(width_);
    const bool has_shuffles = spacing == 2 || spacing == 3 || spacing == 4;
    const double shuffles = spacing * (width_ < 4 ? 0.8 * spacing : 1.2);
    const double each = has_shuffles ? shuffles / real(vector_) : 1;
    return real(lanes * steps) * each + 25 * real(is_rows ? lanes : steps);
  }

  /// The cycles to load a block from memory: a cost for each cache line, and another for the start
  /// of each contiguous run of lines.
  double fetching(std::int64_t lanes, std::int64_t steps) const {
    Loops box;
    box.push_back({steps, steps_.step});
    for_each_in_box(lanes, [&](const Loop& loop) { box.push_back(loop); });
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
  const Choice& choice_;
  Loop steps_;
  std::int64_t lane_stride_;
  std::int64_t width_;
  std::int64_t vector_;
  bool with_indices_;
};

}  // namespace

double cycles_for(const core::ReducePlan& plan, const Loops& loops, const Choice& choice,
                  std::int64_t vector_lanes) {
  return Estimate(plan, loops, choice, vector_lanes).cycles();
}

}  // namespace argpeak::cpu
