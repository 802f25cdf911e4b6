#include "cpu/reduce/masking.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/arithmetic.h"
#include "core/odometer.h"

namespace argpeak::cpu {
namespace {

bool has_adjacent_lanes(ReduceMethod method) {
  return method == ReduceMethod::columns || method == ReduceMethod::matrices;
}

}  // namespace

Masking::Masking(const core::ReducePlan& plan, const Schedule& schedule, Target target)
    : plan_(plan),
      blender_(plan, *plan.keys[0], target),
      kernels_(result_kernels(target, plan.input.width)),
      box_(schedule.box),
      inner_loops_(has_adjacent_lanes(schedule.method) ? schedule.lane_loops : 0),
      inner_lanes_(schedule.inner_lanes),
      scratch_bytes_(core::round_up(
          schedule.lanes() * std::max(schedule.steps.piece * plan.input.width,
                                      has_adjacent_lanes(schedule.method) ? 0 : kMaxVectorBytes) +
              kMaxVectorBytes,
          kCacheLine)) {
  for (core::Loop loop : plan.reduced) {
    if (loop.step.ordinal < 0) {
      to_first_ordinal_.add(loop.step, loop.length - 1);
      loop.step = loop.step.times(-1);
    }
    if (loop.step.mask != 0) search_.push_back(loop);
  }
  std::sort(search_.begin(), search_.end(), [](const core::Loop& a, const core::Loop& b) {
    return a.step.ordinal < b.step.ordinal;
  });
}

void Masking::blend(const core::Offsets& first, const core::Loop& steps, std::byte* scratch,
                    Block& block) {
  const std::int64_t width = plan_.input.width;
  core::Loops loops;
  const auto add = [&](std::int64_t length, const core::Offsets& step) {
    if (length > 1) core::append_merging(loops, {length, {step.input, {}, 0, step.mask}});
  };
  for (std::size_t i = 0; i <= box_.size(); ++i) {
    if (i == inner_loops_) add(steps.length, steps.step);
    if (i + 1 < box_.size()) add(box_[i].length, box_[i].step);
    if (i + 1 == box_.size()) add(block.lanes * block.sets / inner_lanes_, box_[i].step);
  }
  while (loops.size() < 2) loops.push_back({1, {}});
  const core::Loop run{std::exchange(loops[0].length, 1), loops[0].step};
  const core::Loop runs{std::exchange(loops[1].length, 1), loops[1].step};

  std::byte* to = scratch;
  core::Odometer walk(loops, first, 0);
  for (std::int64_t left = core::iteration_count(loops); left > 0; --left, walk.advance()) {
    if (blender_.blend(walk.offsets(), run, runs, to) && !has_met_tie_) has_met_tie_ = true;
    to += run.length * runs.length * width;
  }
  block.data = scratch;
  block.end = to + kMaxVectorBytes;
  block.lane_stride = inner_loops_ > 0 ? width : block.steps * width;
  block.step_stride = inner_loops_ > 0 ? block.lanes * width : width;
  block.set_stride = block.lanes * block.steps * width;
}

void Masking::mend(const core::Offsets& first, std::int64_t count, const std::byte* keys) const {
  // There the filler is a NaN, which never wins.
  if (plan_.keys[0]->omits_nan) return;
  core::KeyRule sure = *plan_.keys[0];
  sure.lowest = blender_.filler_key + 1;
  sure.highest = core::all_ones(sure.width) >> 1 & INT64_MAX;
  for (std::int64_t done = 0; done < count; done += 64) {
    std::uint64_t marks = 0;
    kernels_.mark_nans(sure, keys + done * sure.width, std::min<std::int64_t>(count - done, 64),
                       false, &marks);
    for (; marks != 0; marks &= marks - 1) {
      core::Offsets set = first;
      auto output = static_cast<std::uint32_t>(done + std::countr_zero(marks));
      for (const core::Loop& loop : box_) {
        if (!is_kept(loop)) continue;
        set.add(loop.step, output % static_cast<std::uint32_t>(loop.length));
        output /= static_cast<std::uint32_t>(loop.length);
      }
      mend_set(set);
    }
  }
}

/// Any elements that compete all tie, so the first wins.
void Masking::mend_set(core::Offsets set) const {
  const core::KeyRule& rule = *plan_.keys[0];
  set.add(to_first_ordinal_, 1);
  core::Odometer element(search_, set, 0);
  std::int64_t left = has_met_tie_ ? core::iteration_count(search_) : 0;
  for (; left > 0 && !plan_.mask.allows(element.offsets().mask); --left) element.advance();

  if (left > 0 && !core::has_indices(plan_.returns)) return;
  for (std::size_t i = 0; i < plan_.output_count(); ++i) {
    std::int64_t result = core::holds_indices(plan_.returns, i) ? -1 : rule.nothing;
    if (left > 0) {
      result =
          core::holds_indices(plan_.returns, i)
              ? plan_.index_of_ordinal_zero + plan_.index_direction * element.offsets().ordinal
              : core::result_of(rule, core::load_index(plan_.input.data() + element.offsets().input,
                                                       rule.width, true));
    }
    core::store_index(plan_.outputs[i].data() + set.output[i], plan_.outputs[i].width, result);
  }
}

}  // namespace argpeak::cpu
