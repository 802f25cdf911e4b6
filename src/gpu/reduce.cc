// Plans a reduction's launches: which kernel, how large a team, and into how many parts.
#include "core/odometer.h"
#include "gpu/arguments.h"

namespace argpeak::gpu {
namespace {

using core::divide_up;
using core::Loop;

/// An item that reads less than this spends most of its time finding its place and merging.
constexpr std::int64_t kLeastLoadsPerItem = 8;
constexpr std::int64_t kLeastLoadsInTurn = 1024;
/// Kernels count a part's steps in 32 bits.
constexpr std::int64_t kMostPartSteps = std::int64_t{1} << 30;
/// One team merges an output's parts, so they must be few beside the input.
constexpr std::int64_t kMostParts = 32768;

/// The largest power of two up to `wanted` that a group holds.
std::int64_t team_for(std::int64_t wanted, const Limits& limits) {
  std::int64_t team = 1;
  while (!limits.runs_items_in_turn &&
         2 * team <= std::min<std::int64_t>(wanted, limits.group_size))
    team *= 2;
  return team;
}

/// Whether reduce_columns can run, with one round.
bool has_wide_columns(const core::ReducePlan& plan, const Grid& grid, std::int64_t width) {
  if (plan.kept.empty() || plan.reduced.size() != 1 || plan.kept[0].step.input != width)
    return false;
  std::int64_t bits = plan.kept[0].length * width | plan.reduced[0].step.input | grid.origin.input;
  for (std::size_t i = 1; i < plan.kept.size(); ++i) bits |= plan.kept[i].step.input;
  return bits % kWideBytes == 0;
}

/// Sets the team and the parts, for `teams` teams to a part.
void share_out(ReduceParameters& p, std::int64_t teams, bool reads_across, std::int64_t width,
               const Limits& limits) {
  const ReducedLoop& steps = p.reduced[0];
  const std::int64_t steps_per_load = steps.input == width ? kWideBytes / width : 1;
  const std::int64_t loads = divide_up(steps.length, steps_per_load);
  // Neighbouring items must read neighbouring memory: along the steps, or else across outputs.
  constexpr std::int64_t kCoalescedItems = 8;
  p.team = reads_across
               ? 1
               : team_for(std::max(loads / kLeastLoadsPerItem, std::min(loads, kCoalescedItems)),
                          limits);

  const std::int64_t least_loads =
      limits.runs_items_in_turn ? kLeastLoadsInTurn : kLeastLoadsPerItem;
  const std::int64_t item_loads = divide_up(loads, p.team);
  const std::int64_t parts = std::clamp<std::int64_t>(
      std::min(limits.busy_items / teams / p.team, item_loads * p.rounds / least_loads), 1,
      kMostParts);
  p.round_parts = std::min(parts, p.rounds);
  const std::int64_t step_parts =
      std::max(parts / p.round_parts, divide_up(steps.length, kMostPartSteps));
  p.part_steps = core::round_up(divide_up(steps.length, step_parts), steps_per_load);
  p.step_parts = divide_up(steps.length, p.part_steps);
  p.interleaves = reads_across && !limits.runs_items_in_turn;
}

ReduceParameters parameters_of(const core::ReducePlan& plan) {
  ReduceParameters p{};
  set_loops(p.grid, plan.kept);
  for (std::size_t side = 0; side < core::side_count(plan.returns); ++side)
    p.keys[side] = device::formula_of(*plan.keys[side]);
  p.values = device::value_rule(*plan.keys[0], plan.input.dtype, core::has_indices(plan.returns));
  p.output_count = static_cast<std::int64_t>(core::output_count(plan.returns));
  for (std::size_t i = 0; i < core::output_count(plan.returns); ++i) {
    if (core::holds_indices(plan.returns, i)) p.index_width[i] = plan.outputs[i].width;
  }
  p.index_of_ordinal_zero = plan.index_of_ordinal_zero;
  p.index_direction = plan.index_direction;
  for (std::size_t i = 0; i < kMostReducedLoops; ++i) {
    const Loop loop = i < plan.reduced.size() ? plan.reduced[i] : Loop{1, {}};
    p.reduced[i] = {loop.length, loop.step.input, loop.step.ordinal};
    note_alignment(p.grid, loop.step);
  }
  p.rounds = core::iteration_count(plan.reduced) / p.reduced[0].length;
  p.outputs = core::iteration_count(plan.kept);
  return p;
}

}  // namespace

void Launcher::run(const core::ReducePlan& whole) {
  core::ReducePlan plan = whole;
  const core::Loops outer_kept = split_off(plan.kept, kMostLoops);
  const core::Loops outer_reduced = split_off(plan.reduced, kMostReducedLoops);
  const std::int64_t passes = core::iteration_count(outer_reduced);
  const core::Offsets origin = in_buffers(plan.origin, plan);
  ReduceParameters p = parameters_of(plan);
  set_origin(p.grid, origin);

  const int width = plan.keys[0]->width;
  const auto sides = static_cast<int>(core::side_count(plan.returns));
  const bool is_wide = outer_kept.empty() && has_wide_columns(plan, p.grid, width);
  const bool reads_across =
      plan.reduced.empty() || (!plan.kept.empty() && plan.kept[0].step.input != 0 &&
                               plan.kept[0].step.input < plan.reduced[0].step.input);
  Kernel scan{is_wide ? "reduce_columns" : "reduce_in_teams", width, sides};
  Limits scan_limits = limits(scan);
  const std::int64_t teams = is_wide ? p.outputs / (kWideBytes / width) : p.outputs;
  share_out(p, teams, reads_across || is_wide, width, scan_limits);
  if (!is_wide && p.team == 1) {
    scan.name = "reduce_alone";
    scan_limits = limits(scan);
  }

  const std::int64_t parts = p.step_parts * p.round_parts;
  p.grid.items = teams * p.team * parts;
  p.writes_partials = parts * passes > 1;
  const auto partials =
      p.writes_partials != 0 ? allocate(p.outputs * parts * sides * kWinnerBytes) : nullptr;
  const Handles buffers = handles_of(plan, partials.get());
  const Kernel merge{"merge_partials", width, sides};

  core::Odometer kept(outer_kept, origin, 0);
  for (std::int64_t left = core::iteration_count(outer_kept); left > 0; --left, kept.advance()) {
    core::Odometer reduced(outer_reduced, kept.offsets(), 0);
    for (std::int64_t pass = 0; pass < passes; ++pass, reduced.advance()) {
      set_origin(p.grid, reduced.offsets());
      p.has_earlier_partials = pass > 0;
      launch_all(scan, scan_limits, p, buffers);
    }
    if (p.writes_partials == 0) continue;
    const Limits merge_limits = limits(merge);
    ReduceParameters merging = p;
    merging.team = team_for(parts / 2, merge_limits);
    merging.grid.items = p.outputs * merging.team;
    launch_all(merge, merge_limits, merging, buffers);
  }
}

}  // namespace argpeak::gpu
