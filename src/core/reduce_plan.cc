#include "core/reduce_plan.h"

#include <cstdlib>

namespace argpeak::core {

ReducePlan::ReducePlan(const Reduction& reduction, Outputs outputs)
    : returns(reduction.returns()), keys{&reduction.key(0), nullptr} {
  const View& x = reduction.input();
  if (side_count(returns) == 2) keys[1] = &reduction.key(1);
  for (std::size_t i = 0; i < outputs.size(); ++i) output_widths[i] = size_of(outputs[i]->dtype());
  if (reduction.ties() == Ties::last) {
    index_of_ordinal_zero = reduction.set_size() - 1;
    index_direction = -1;
  }

  std::int64_t weight = has_indices(returns) ? 1 : 0;
  std::size_t output_axis = reduction.shape().size();
  for (std::size_t axis = x.rank(); axis-- > 0;) {
    const bool is_reduced = reduction.reduces(axis);
    if (!is_reduced || reduction.keepdims()) --output_axis;
    Loop loop{x.shape()[axis], {x.strides()[axis], {}, 0}};
    if (loop.length == 1) continue;

    if (is_reduced) {
      loop.step.ordinal = weight * index_direction;
      if (index_direction < 0) origin.ordinal += weight * (loop.length - 1);
      weight *= loop.length;
    } else {
      for (std::size_t i = 0; i < outputs.size(); ++i) {
        loop.step.output[i] = outputs[i]->strides()[output_axis];
      }
    }

    const bool is_repeat = is_reduced && loop.step.input == 0;
    if (loop.step.input < 0 || (is_repeat && loop.step.ordinal < 0)) {
      origin.add(loop.step, loop.length - 1);
      loop.step = loop.step.times(-1);
    }
    // Along a broadcast axis all elements tie, so only the lowest ordinal competes.
    if (!is_repeat) (is_reduced ? reduced : kept).push_back(loop);
  }
  sort_and_merge(kept);
  sort_and_merge(reduced);
}

std::int64_t ReducePlan::offset_of_ordinal(std::int64_t ordinal) const {
  if (reduced.size() == 1 && std::abs(reduced[0].step.ordinal) == 1) {
    return (ordinal - origin.ordinal) * reduced[0].step.ordinal * reduced[0].step.input;
  }
  std::int64_t offset = 0;
  for (const Loop& loop : reduced) {
    const std::int64_t digit = ordinal / std::abs(loop.step.ordinal) % loop.length;
    offset += (loop.step.ordinal > 0 ? digit : loop.length - 1 - digit) * loop.step.input;
  }
  return offset;
}

}  // namespace argpeak::core
