#include "cpu/reduce/masking.h"

#include <algorithm>
#include <array>
#include <cstdlib>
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
      ties_(plan, *plan.keys[0]),
      blender_(plan.input, plan.mask, *plan.keys[0], target),
      writer_(*plan.keys[0], target, plan.input.width),
      box_(schedule.box),
      is_blended_(schedule.is_blended),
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
  if (search_.empty()) return;
  search_length_ = core::iteration_count(search_);
  run_ = search_[0];
  search_[0].length = 1;
}

void Masking::apply(const core::Offsets& first, const core::Loop& steps, std::byte* scratch,
                    Block& block) const {
  if (!is_blended_) {
    block.mask = {&blender_, plan_.mask.data() + first.mask, box_.empty() ? 0 : box_[0].step.mask,
                  steps.step.mask};
    return;
  }
  const std::int64_t width = plan_.input.width;
  core::Loops loops;
  const auto add = [&](std::int64_t length, const core::Offsets& step) {
    if (length > 1) core::append_merging(loops, {length, {step.input, {}, 0, step.mask}});
  };
  for (std::size_t i = 0; i <= box_.size(); ++i) {
    if (i == inner_loops_) add(steps.length, steps.step);
    if (i + 1 < box_.size()) add(box_[i].length, box_[i].step);
    if (i + 1 == box_.size()) add(block.lanes * block.slabs / inner_lanes_, box_[i].step);
  }
  while (loops.size() < 2) loops.push_back({1, {}});
  const core::Loop run{std::exchange(loops[0].length, 1), loops[0].step};
  const core::Loop runs{std::exchange(loops[1].length, 1), loops[1].step};

  std::byte* to = scratch;
  core::Odometer walk(loops, first, 0);
  for (std::int64_t left = core::iteration_count(loops); left > 0; --left, walk.advance()) {
    blender_.blend(walk.offsets(), run, runs, to);
    to += run.length * runs.length * width;
  }
  block.data = scratch;
  block.end = to + kMaxVectorBytes;
  block.lane_stride = inner_loops_ > 0 ? width : block.steps * width;
  block.step_stride = inner_loops_ > 0 ? block.lanes * width : width;
  block.slab_stride = block.lanes * block.steps * width;
}

void Masking::fix_masked_ties(const core::Offsets& first, std::int64_t count,
                              const std::byte* keys) const {
  if (!ties_.are_possible()) return;
  const std::int64_t highest = core::all_ones(plan_.input.width) >> 1 & INT64_MAX;
  const KeyTest is_masked{blender_.masked_key, highest, blender_.masked_key};
  const bool are_adjacent = box_.size() == 1 && is_kept(box_[0]) && box_[0].step.mask == 1;
  std::int64_t known = 0;
  HiddenCounts counts;
  writer_.for_each_key(keys, count, is_masked, [&](std::int64_t output) {
    if (are_adjacent && output >= known) {
      const std::int64_t begin = output - output % kSetsTogether;
      known = std::min(begin + kSetsTogether, count);
      counts = count_hidden_together(first.moved(box_[0].step, begin), known - begin);
    }
    core::Offsets set = first;
    auto rest = static_cast<std::uint32_t>(output);
    for (const core::Loop& loop : box_) {
      if (!is_kept(loop)) continue;
      const auto length = static_cast<std::uint32_t>(loop.length);
      set.add(loop.step, rest < length ? rest : rest % length);
      rest = rest < length ? 0 : rest / length;
    }
    fix_set(set, are_adjacent ? counts[output % kSetsTogether] : count_hidden(set));
  });
}

Masking::HiddenCounts Masking::count_hidden_together(const core::Offsets& first,
                                                     std::int64_t count) const {
  HiddenCounts counts;
  counts.fill(search_length_);
  std::array<std::uint8_t, kSetsTogether> is_open;
  is_open.fill(1);
  const bool hides = plan_.mask.hides;
  const auto [length, step] = run_;
  core::Odometer run(search_, first.moved(to_first_ordinal_, 1), 0);
  std::int64_t open = count;
  for (std::int64_t n = 0; n < core::iteration_count(search_) && open > 0; ++n, run.advance()) {
    for (std::int64_t place = 0; place < length && open > 0; ++place) {
      const std::byte* truths = plan_.mask.data() + run.offsets().mask + place * step.mask;
      const auto is_found = [&](std::int64_t i) -> std::uint8_t {
        return is_open[i] & ((truths[i] != std::byte{}) != hides ? 1 : 0);
      };
      std::uint8_t any = 0;
      for (std::int64_t i = 0; i < count; ++i) any |= is_found(i);
      for (std::int64_t i = 0; any != 0 && i < count; ++i) {
        if (is_found(i) == 0) continue;
        counts[i] = n * length + place;
        is_open[i] = 0;
        --open;
      }
    }
  }
  return counts;
}

std::int64_t Masking::first_in_run(std::int64_t start) const {
  const std::int64_t step = run_.step.mask;
  const std::uint64_t all_hidden = plan_.mask.hides ? 0x0101010101010101 : 0;
  const std::byte* words = plan_.mask.data() + start;
  std::int64_t i = 0;
  // Skip eight hidden elements at a time.
  while (std::abs(step) == 1 && i + 8 <= run_.length &&
         core::load<std::uint64_t>(step > 0 ? words + i : words - i - 7) == all_hidden)
    i += 8;
  while (i < run_.length && !plan_.mask.allows(start + i * step)) ++i;
  return i;
}

std::int64_t Masking::count_hidden(const core::Offsets& set) const {
  core::Odometer run(search_, set.moved(to_first_ordinal_, 1), 0);
  for (std::int64_t before = 0; before < search_length_; before += run_.length, run.advance()) {
    if (const std::int64_t place = first_in_run(run.offsets().mask); place < run_.length)
      return before + place;
  }
  return search_length_;
}

void Masking::fix_set(const core::Offsets& set, std::int64_t hidden) const {
  const core::KeyRule& rule = *plan_.keys[0];
  if (hidden == search_length_) return write(set, rule.nothing, -1);
  // A real element has the masked value, so a result without an index is right already.
  if (!core::has_indices(plan_.returns)) return;
  const auto offsets_of = [&](std::int64_t place) {
    const std::int64_t runs = place < run_.length ? 0 : place / run_.length;
    const core::Odometer run(search_, set.moved(to_first_ordinal_, 1), runs);
    return run.offsets().moved(run_.step, place - runs * run_.length);
  };
  ties_.settle({hidden, search_length_}, true, 1, offsets_of,
               [&](auto, const core::Offsets& winner) {
                 const std::int64_t bits =
                     core::load_index(plan_.input.data() + winner.input, rule.width, true);
                 write(set, core::result_of(rule, bits),
                       plan_.index_of_ordinal_zero + plan_.index_direction * winner.ordinal);
               });
}

void Masking::write(const core::Offsets& set, std::int64_t value, std::int64_t index) const {
  for (std::size_t i = 0; i < plan_.output_count(); ++i) {
    core::store_index(plan_.outputs[i].data() + set.output[i], plan_.outputs[i].width,
                      core::holds_indices(plan_.returns, i) ? index : value);
  }
}

}  // namespace argpeak::cpu
