// Plans the GPU launches of a reduction: which kernel to use, and how to share out the work. An
// item is one GPU thread, and a group is the items that share local memory.
//
// The plan's `kept` loops (the batch) run over the outputs, and its `reduced` loops run over one
// set, which is the elements that compete for one output. An ordinal is an element's number, from
// which its index follows. Of equal elements, the one with the lower ordinal wins.
//
// A step is one iteration of the first reduced loop, and a round is one whole run of that loop. A
// slot is one output, or a run of outputs that are worked on together. A team is the items of a
// group that share a slot. If there are too few slots to keep the device busy, each set is cut into
// parts, and a second launch merges the parts' best elements, the partial winners.
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>
#include <vector>

#include "argpeak/errors.h"
#include "core/odometer.h"
#include "gpu/pieces.h"

namespace argpeak::gpu {
namespace {

using core::divide_up;
using core::Loop;
using core::Loops;

/// The fewest loads that are worth an item of their own. With fewer, the item would spend most of
/// its time computing its offsets and merging its result. kLeastLoadsInTurn is the same limit for
/// cutting a set into parts on an OpenCL device that is a CPU, which runs items one after another.
constexpr std::int64_t kLeastLoads = 16;
constexpr std::int64_t kLeastLoadsInTurn = 2048;
/// When this many neighbouring items read adjacent elements, they use whole cache lines together.
constexpr std::int64_t kSideBySide = 32;
/// The most scratch memory that one partial winner takes: a key, an element and an ordinal.
constexpr std::int64_t kWinnerBytes = 24;
/// scan_part() in kernels/reduce.cl uses loads of 16 bytes only on a run of adjacent elements that
/// is at least this many loads long. The two numbers must agree.
constexpr std::int64_t kLeastWideLoads = 8;

/// Rewrites a plan in the form that the kernels assume. Indices go to the second output, even if
/// they are the only result. Any reduced loop whose ordinal falls is reversed, so that a kernel can
/// settle a tie along a loop by keeping the element that it met first.
core::ReducePlan as_kernels_expect(core::ReducePlan plan) {
  if (plan.returns == core::Returns::indices) {
    plan.outputs[1] = plan.outputs[0];
    plan.origin.output[1] = plan.origin.output[0];
    for (Loop& loop : plan.kept) loop.step.output[1] = loop.step.output[0];
  }
  for (Loop& loop : plan.reduced) {
    if (loop.step.ordinal >= 0) continue;
    plan.origin.add(loop.step, loop.length - 1);
    loop.step = loop.step.times(-1);
  }
  if (plan.reduced.empty()) plan.reduced.push_back({1, {}});
  // The members of a team share out only the first reduced loop. If that loop is too short to be
  // worth sharing, swap it with the longest one.
  if (plan.reduced[0].length < kLeastLoads) {
    std::swap(plan.reduced[0],
              *std::max_element(plan.reduced.begin(), plan.reduced.end(),
                                [](const Loop& a, const Loop& b) { return a.length < b.length; }));
  }
  return plan;
}

/// Describes a reduction that cuts its one axis into ranges, with an output for each. The ranges
/// have one length (kBlocks), or end at the positions that are listed in `bounds` (kOffsets). One
/// of the plan's kept loops runs over the ranges, and passes the range's number as its ordinal.
struct Ranges {
  i64 form = kOneSet;
  /// The length of the longest set.
  std::int64_t length = 0;
  void* bounds = nullptr;
};

class Reduction {
 public:
  Reduction(Launcher& launcher, const core::ReducePlan& plan, const Piece& piece,
            const Ranges& ranges = {})
      : launcher_(launcher),
        plan_(plan),
        piece_(piece),
        steps_{ranges.form == kOneSet ? plan.reduced[0].length : ranges.length,
               plan.reduced[0].step},
        bounds_(ranges.bounds),
        is_plain_(ranges.form == kOneSet && plan.mask.handle == nullptr),
        width_(plan.keys[0]->width),
        sides_(static_cast<std::int64_t>(core::side_count(plan.returns))),
        program_{sides_ == 1 ? FAMILY_REDUCE : FAMILY_REDUCE_BOTH, plan.keys[0]->width, piece.bits},
        limits_(launcher.limits(program_)) {
    p_.grid = piece.grid;
    for (std::int64_t side = 0; side < sides_; ++side)
      p_.keys[side] = encoding_of(*plan.keys[side]);
    const bool has_indices = core::has_indices(plan.returns);
    p_.reporting = reporting_of(*plan.keys[0], plan, has_indices);
    p_.reporting.has_values = core::holds_indices(plan.returns, 0) ? 0 : 1;
    if (!has_indices) {
      p_.reporting.index_width[0] = 0;
      p_.reporting.index_width[1] = 0;
    }
    p_.reporting.index_of_ordinal_zero = plan.index_of_ordinal_zero;
    p_.reporting.index_direction = plan.index_direction;
    p_.sets = ranges.form;
    p_.block_length = ranges.length;
    p_.rounds = 1;
    for (std::size_t i = 0; i < std::max<std::size_t>(plan.reduced.size(), kMostReducedLoops);
         ++i) {
      const Loop loop = i < plan.reduced.size() ? plan.reduced[i] : Loop{1, {}};
      if (i >= kMostReducedLoops) {
        passes_.push_back(loop);
        continue;
      }
      p_.reduced[i] = {divisor_of(loop.length), loop.step.input, loop.step.ordinal};
      p_.reduced_mask_steps[i] = loop.step.mask;
      if (i > 0) p_.rounds *= loop.length;
    }
  }

  void run() {
    if (has_short_rows()) return run_short_rows();
    Loops slots = piece_.batch;
    const bool is_wide = is_plain_ && has_wide_columns();
    if (is_wide) {
      p_.lane = offsets_of(slots[0].step);
      slots[0] = {slots[0].length / wide(), slots[0].step.times(wide())};
    }
    set_loops(p_.grid, slots);
    p_.slots = core::iteration_count(slots);
    choose_team();
    const std::shared_ptr<void> partials = cut_into_parts();
    const Handles buffers = handles_of(plan_, partials.get(), bounds_);

    constexpr std::array kNames{"reduce_alone", "reduce_in_teams", "reduce_columns",
                                "reduce_columns_in_teams"};
    const char* name =
        !is_plain_ ? "reduce_sets" : kNames[(is_wide ? 2 : 0) + (p_.team_bits > 0 ? 1 : 0)];
    core::Odometer pass(passes_, piece_.origin, 0);
    for (std::int64_t left = core::iteration_count(passes_); left > 0; --left, pass.advance()) {
      p_.grid.origin = offsets_of(pass.offsets());
      p_.mask = mask_of(plan_, pass.offsets(), slots);
      launch_teams(name, p_.step_parts.value * p_.round_parts, buffers);
      p_.has_earlier_partials = 1;
    }
    if (partials == nullptr) return;
    set_loops(p_.grid, piece_.batch);
    p_.slots = core::iteration_count(piece_.batch);
    p_.team_bits = team_bits_for(p_.partials / 2);
    p_.spacing_bits = 0;
    launch_teams("merge_partials", 1, buffers);
  }

 private:
  std::int64_t wide() const { return kWideBytes / width_; }

  /// Whether the address `start` bytes from the piece's origin is a multiple of 16, and stays one
  /// in every iteration of the batch's loops other than the first. The caller checks that first
  /// loop.
  bool is_wide_from(std::int64_t start) const {
    std::int64_t bits = launcher_.alignment(plan_.input.handle, piece_.origin.input + start);
    for (std::size_t i = 1; i < piece_.batch.size(); ++i) bits |= piece_.batch[i].step.input;
    return bits % kWideBytes == 0;
  }

  bool has_wide_columns() const {
    const Loops& kept = piece_.batch;
    return !kept.empty() && plan_.reduced.size() == 1 && kept[0].step.input == width_ &&
           kept[0].length % wide() == 0 && steps_.step.input % kWideBytes == 0 && is_wide_from(0);
  }

  std::int64_t rows_in_tile() const {
    const std::int64_t tile = limits_.most_items * kTileBytesPerItem / (width_ == 8 ? 8 : 4);
    return tile * width_ / piece_.batch[0].step.input;
  }

  /// Whether to use the kernels of short_rows.cl, which copy a run of rows into a tile of local
  /// memory. Each set must be a contiguous row, the gap between rows must be no longer than a row,
  /// and at least 2 * kSideBySide rows must exist and fit in a tile.
  bool has_short_rows() const {
    if (piece_.bits != 32 || piece_.batch.empty() || plan_.reduced.size() != 1 ||
        std::abs(steps_.step.input) != width_)
      return false;
    const auto& [count, step] = piece_.batch[0];
    const std::int64_t pitch = step.input / width_;
    return pitch >= steps_.length && pitch <= 2 * steps_.length &&
           std::min(rows_in_tile(), count) >= 2 * kSideBySide;
  }

  void run_short_rows() {
    const Loop rows = piece_.batch[0];
    // Use at most half of the largest group size. A tile holds the same rows either way, so each
    // item takes more rows, and half as many items pay for computing their offsets. Each item makes
    // two loads at a time, so the group still has as many bytes on their way from memory.
    const int tile_items = 1 << floor_log2(std::min<std::int64_t>(
                               {rows_in_tile(), rows.length, limits_.group_size, kMostItems / 2}));
    p_.slot_rows =
        limits_.runs_items_in_turn ? 2 * kSideBySide : rows_in_tile() / tile_items * tile_items;
    p_.row_count = rows.length;
    p_.lane = offsets_of(rows.step);
    Loops slots = piece_.batch;
    slots[0] = {divide_up(rows.length, p_.slot_rows), rows.step.times(p_.slot_rows)};
    slots[0].step.ordinal = p_.slot_rows;
    set_loops(p_.grid, slots);
    p_.slots = core::iteration_count(slots);
    p_.is_wide = slots[0].step.input % kWideBytes == 0 &&
                 is_wide_from(std::min<std::int64_t>(steps_.step.input * (steps_.length - 1), 0));
    p_.reporting.index_direction *= steps_.step.ordinal;
    if (limits_.runs_items_in_turn)
      return launch_teams("reduce_rows_in_turn", 1, handles_of(plan_));
    launcher_.launch_groups({"reduce_short_rows", program_}, p_.slots, tile_items, p_,
                            handles_of(plan_));
  }

  int team_bits_for(std::int64_t wanted) const {
    if (limits_.runs_items_in_turn) return 0;
    return floor_log2(std::min<std::int64_t>(wanted, limits_.group_size));
  }

  std::int64_t steps_in_load() const {
    return is_plain_ && std::abs(steps_.step.input) == width_ &&
                   steps_.length >= kLeastWideLoads * wide()
               ? wide()
               : 1;
  }

  /// Chooses the size of a team, and which items of a group form one. A GPU reads fastest when
  /// neighbouring items read neighbouring memory. So if the sets of adjacent outputs lie closer
  /// together than the steps of one set, neighbouring items take different outputs. Otherwise
  /// neighbouring items form a team, and take consecutive steps. A team is made larger than that
  /// pattern needs only if the device would otherwise have too few items to be busy.
  void choose_team() {
    const std::int64_t loads = divide_up(steps_.length, steps_in_load());
    const std::int64_t filling = std::min(limits_.busy_items / p_.slots, loads / kLeastLoads);
    const std::int64_t across = piece_.batch.empty() ? 0 : piece_.batch[0].step.input;
    if (across != 0 && across < std::abs(steps_.step.input)) {
      const std::int64_t side_by_side = std::min(2 * p_.slots - 1, kSideBySide);
      p_.team_bits = team_bits_for(
          std::min<std::int64_t>(filling, limits_.group_size >> floor_log2(side_by_side)));
      p_.spacing_bits = floor_log2(limits_.group_size) - p_.team_bits;
      return;
    }
    // Even a short set gets a few items, if it has the loads, so that neighbours read adjacent
    // memory.
    constexpr std::int64_t kSmallestTeam = 4;
    const std::int64_t coalescing =
        std::clamp(loads / kLeastLoads, std::min<std::int64_t>(loads, kSmallestTeam), kSideBySide);
    p_.team_bits = team_bits_for(std::max(filling, coalescing));
  }

  /// Cuts each set into parts if most of the device would otherwise be idle. Returns the memory for
  /// the parts' winners, or null if none is needed.
  std::shared_ptr<void> cut_into_parts() {
    const std::int64_t part_bytes = core::iteration_count(piece_.batch) * sides_ * kWinnerBytes;
    const std::int64_t loads =
        (divide_up(steps_.length, steps_in_load()) >> p_.team_bits) * p_.rounds;
    std::int64_t parts =
        std::min({limits_.busy_items / p_.slots >> p_.team_bits,
                  loads / (limits_.runs_items_in_turn ? kLeastLoadsInTurn : kLeastLoads),
                  kScratchBytes / part_bytes});
    // Cutting a set needs a second launch to merge the parts' winners. With fewer parts than this,
    // the gain is not expected to cover the cost of that launch.
    constexpr std::int64_t kFewestParts = 4;
    if (parts < kFewestParts) parts = 1;
    std::shared_ptr<void> partials;
    if (parts > 1 || !passes_.empty()) partials = launcher_.scratch(parts * part_bytes);
    if (partials == nullptr && !passes_.empty()) {
      throw DeviceError("a reduction over more than 5 separate axes cannot be captured in a graph");
    }
    if (partials == nullptr) parts = 1;
    p_.round_parts = std::min(parts, p_.rounds);
    p_.part_steps =
        core::round_up(divide_up(steps_.length, parts / p_.round_parts), steps_in_load());
    p_.step_parts = divisor_of(divide_up(steps_.length, p_.part_steps));
    p_.partials = partials != nullptr ? p_.step_parts.value * p_.round_parts : 0;
    return partials;
  }

  void launch_teams(const char* name, std::int64_t parts, const Handles& buffers) {
    p_.part_groups = divisor_of(divide_up(p_.slots, limits_.group_size >> p_.team_bits));
    launcher_.launch_groups({name, program_}, p_.part_groups.value * parts, limits_.group_size, p_,
                            buffers);
  }

  Launcher& launcher_;
  const core::ReducePlan& plan_;
  const Piece& piece_;
  Loop steps_;
  void* bounds_;
  bool is_plain_;
  std::int64_t width_;
  std::int64_t sides_;
  Program program_;
  Limits limits_;
  ReduceParameters p_{};
  /// The reduced loops beyond the kMostReducedLoops that a kernel's arguments can hold. The host
  /// runs these loops itself, and launches the kernel once for each iteration.
  Loops passes_;
};

void reduce_ranges(Launcher& launcher, const core::SetPlan& sets, const Ranges& ranges) {
  // The plan is constructed without loops, which are added afterwards. The constructor would drop
  // the reduced axis if it is broadcast (has the stride 0), but the ranges are positions along that
  // axis, so the axis must stay.
  core::ReducePlan plan(sets, sets.returns, {sets.key}, Ties::first, {}, {}, sets.origin);
  Loop along{std::max<std::int64_t>(sets.along.length, 1), sets.along.step};
  along.step.ordinal = 1;
  if (sets.ties == Ties::last) {
    plan.index_of_ordinal_zero = along.length - 1;
    plan.index_direction = -1;
    plan.origin.ordinal = along.length - 1;
    along.step.ordinal = -1;
  }
  plan.reduced.push_back(along);
  plan.kept = sets.lines;
  if (sets.set_count > 1) {
    plan.kept.push_back({sets.set_count, {0, sets.set_step.output, 1}});
    Loop* outer = std::find_if(plan.kept.begin(), plan.kept.end() - 1, [&](const Loop& loop) {
      return loop.step.input > std::abs(along.step.input);
    });
    std::rotate(outer, plan.kept.end() - 1, plan.kept.end());
  }
  plan = as_kernels_expect(plan);
  for_each_piece(launcher, {plan, plan.origin, plan.kept, plan.reduced, HUGE_VAL},
                 [&](const Piece& piece) { Reduction(launcher, plan, piece, ranges).run(); });
}

}  // namespace

void Launcher::run(const core::ReducePlan& given) {
  const core::ReducePlan plan = as_kernels_expect(given);
  // Member m of a team starts at step m, even in a set that is shorter than that. So a kernel may
  // compute the offset of step kMostItems, which must fit 32 bits if the 32-bit kernels are to be
  // used. With more reduced loops than those kernels take, HUGE_VAL forces the 64-bit ones.
  const core::Offsets& step = plan.reduced[0].step;
  const double steps = kMostItems * (std::abs(static_cast<double>(step.input)) +
                                     std::abs(static_cast<double>(step.ordinal)));
  const double largest = plan.reduced.size() > kMostReducedLoopsIn32Bits
                             ? HUGE_VAL
                             : std::max(static_cast<double>(plan.set_size), steps);
  for_each_piece(*this, {plan, plan.origin, plan.kept, plan.reduced, largest},
                 [&](const Piece& piece) { Reduction(*this, plan, piece).run(); });
}

void Launcher::run(const core::SetPlan& sets) {
  if (sets.form == core::SetForm::blocks)
    return reduce_ranges(*this, sets, {kBlocks, std::max<std::int64_t>(sets.length, 1)});
  if (sets.form != core::SetForm::offsets) lacks("Labels, Ranges, Rolling and Running");
  std::vector<std::int64_t> list(sets.set_count + 1);
  sets.list.read(0, std::ssize(list), list.data());
  for (std::int64_t& bound : list) bound = std::clamp<std::int64_t>(bound, 0, sets.along.length);

  // All the sets of a launch are cut into the same number of parts, which suits the longest set. So
  // a huge set gets a launch of its own, and the sets between huge ones share a launch. A set is
  // huge if it has more than 1 / kMostHuge of the axis, which keeps the number of launches small,
  // and more than kLongestOrdinarySet elements, so that a short set never costs an extra launch.
  constexpr std::int64_t kMostHuge = 64;
  constexpr std::int64_t kLongestOrdinarySet = 1 << 16;
  const std::int64_t usual =
      std::max<std::int64_t>(sets.along.length / kMostHuge, kLongestOrdinarySet);
  const auto size_of_set = [&](std::int64_t set) { return list[set + 1] - list[set]; };
  const auto is_huge = [&](std::int64_t set) {
    return sets.set_count > kMostHuge && size_of_set(set) > usual;
  };
  for (std::int64_t first = 0, end = 0; first < sets.set_count; first = end) {
    std::int64_t longest = 1;
    do {
      longest = std::max(longest, size_of_set(end++));
    } while (end < sets.set_count && !is_huge(first) && !is_huge(end));
    core::SetPlan some = sets;
    some.set_count = end - first;
    some.origin.add(sets.set_step, first);
    const auto bounds = buffer_with({list.begin() + first, list.begin() + end + 1});
    reduce_ranges(*this, some, {kOffsets, longest, bounds.get()});
  }
}

}  // namespace argpeak::gpu
