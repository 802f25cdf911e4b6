#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/arithmetic.h"
#include "core/odometer.h"
#include "cpu/reduce/reduce.h"
#include "cpu/sets/sets.h"

namespace argpeak::cpu {
namespace {

core::Loops with_blocks(const core::SetPlan& plan, const core::Loop& blocks) {
  core::Loops loops = plan.lines;
  if (blocks.length > 1) loops.push_back(blocks);
  return loops;
}

/// A reduction counts from the start of each block.
template <typename Index>
void count_along_the_axis(const core::SetPlan& plan, std::size_t output) {
  core::Loops loops = with_blocks(plan, {plan.set_count, {0, plan.set_step.output, plan.length}});
  core::Loop& inner =
      *std::min_element(loops.begin(), loops.end(), [&](const auto& a, const auto& b) {
        return std::abs(a.step.output[output]) < std::abs(b.step.output[output]);
      });
  const std::int64_t count = std::exchange(inner.length, 1);
  const core::Offsets step = inner.step;
  core::Odometer walk(loops, plan.origin, 0);
  for (std::int64_t left = core::iteration_count(loops); left > 0; --left, walk.advance()) {
    std::byte* first = plan.outputs[output].data() + walk.offsets().output[output];
    const std::int64_t start = walk.offsets().ordinal;
    for (std::int64_t i = 0; i < count; ++i) {
      std::byte* at = first + i * step.output[output];
      const auto own = core::load<Index>(at);
      core::store(at, static_cast<Index>(own == -1 ? -1 : own + start + i * step.ordinal));
    }
  }
}

}  // namespace

void reduce_blocks(const core::SetPlan& plan) {
  const std::int64_t whole = plan.along.length / plan.length;
  core::Offsets block = plan.along.step.times(plan.set_count > 1 ? plan.length : 0);
  block.output = plan.set_step.output;
  const auto reduce = [&](std::int64_t first, std::int64_t count, std::int64_t length) {
    core::Offsets start = plan.origin;
    start.add(block, first);
    core::Loops elements;
    elements.push_back({length, plan.along.step});
    run(core::ReducePlan(plan, plan.returns, {plan.key}, plan.ties,
                         with_blocks(plan, {count, block}), elements, start));
  };
  reduce(0, whole, plan.length);
  if (whole < plan.set_count) reduce(whole, 1, plan.along.length % plan.length);
  if (!core::has_indices(plan.returns) || plan.set_count == 1) return;
  const std::size_t output = plan.output_count() - 1;
  core::with_width(plan.outputs[output].width,
                   [&](auto zero) { count_along_the_axis<decltype(zero)>(plan, output); });
}

}  // namespace argpeak::cpu
