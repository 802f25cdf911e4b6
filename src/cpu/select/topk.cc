#include "core/arithmetic.h"
#include "cpu/reduce/reduce.h"
#include "cpu/select/select.h"
#include "cpu/select/topk_job.h"

namespace argpeak::cpu {

template <typename Pick>
void TopKJob::write(core::Offsets at, core::Offsets step, const Pick* picks, std::int64_t count,
                    std::int64_t base, std::int64_t sign) const {
  at.add(along.step, base);
  const core::Offsets pick_step = along.step.times(sign);
  const std::byte* row = input.data() + at.input;
  std::byte* values = outputs[0].data() + at.output[0];
  std::byte* indices = outputs[1].data() + at.output[1];
  core::with_width(rule.width, [&](auto element) {
    core::with_width(outputs[1].width, [&](auto index_type) {
      using T = decltype(element);
      const core::ScalarKey<T> scalar(rule);
      const core::KeyKind kind = rule.kind;
      const bool omits_nan = rule.omits_nan;
      for (std::int64_t i = 0; i < count; ++i) {
        const T bits = core::load<T>(row + i * step.input + picks[i] * pick_step.input);
        T value = scalar.reported(bits);
        std::int64_t index = at.ordinal + picks[i] * pick_step.ordinal;
        if (kind != core::KeyKind::floating) {
          value = scalar.decode(kind, scalar.encode(kind, bits));
        } else if (omits_nan && scalar.is_omitted(scalar.encode(kind, bits))) {
          value = static_cast<T>(rule.plain_nan);
          index = -1;
        }
        core::store(values + i * step.output[0], value);
        core::store(indices + i * step.output[1], static_cast<decltype(index_type)>(index));
      }
    });
  });
}

template void TopKJob::write(core::Offsets, core::Offsets, const std::int32_t*, std::int64_t,
                             std::int64_t, std::int64_t) const;
template void TopKJob::write(core::Offsets, core::Offsets, const std::int64_t*, std::int64_t,
                             std::int64_t, std::int64_t) const;

void run(const core::TopKPlan& plan) {
  if (plan.k == 1) {
    // A reduction numbers its elements as its loop runs, so that must be the index's way.
    core::Offsets origin = plan.origin;
    core::Loops along;
    along.push_back({plan.along.length, plan.along.step.times(plan.along.step.ordinal)});
    origin.add(plan.along.step, origin.ordinal);
    return run(core::ReducePlan(plan, core::Returns::values_and_indices, {plan.key}, plan.ties,
                                plan.rows, along, origin));
  }
  const TopKJob job{plan};
  const bool is_wide = job.rule.width == 8;
  if (suits_lanes(job))
    return is_wide ? select_by_lanes<std::int64_t>(job) : select_by_lanes<std::int32_t>(job);
  is_wide ? select_by_rows<std::int64_t>(job) : select_by_rows<std::int32_t>(job);
}

}  // namespace argpeak::cpu
