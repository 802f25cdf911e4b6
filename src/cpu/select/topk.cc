#include "core/arithmetic.h"
#include "cpu/reduce/reduce.h"
#include "cpu/select/select.h"
#include "cpu/select/topk_job.h"

namespace argpeak::cpu {

TopKJob::TopKJob(const core::TopK& topk, core::Outputs results)
    : x(topk.input()), outputs(results), rule(topk.key()), k(topk.k()) {
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    const std::array steps{outputs[0]->strides()[axis], outputs[1]->strides()[axis]};
    if (axis == topk.axis()) {
      along = core::forwards({x.shape()[axis], {x.strides()[axis], {}, 1}}, origin);
      place_step.output = steps;
    } else if (x.shape()[axis] > 1) {
      rows.push_back(core::forwards({x.shape()[axis], {x.strides()[axis], steps, 0}}, origin));
    }
  }
  core::sort_and_merge(rows);
  first_wins = (topk.ties() == Ties::first) == (along.step.ordinal > 0);
}

template <typename Pick>
void TopKJob::write(core::Offsets at, core::Offsets step, const Pick* picks, std::int64_t count,
                    std::int64_t base, std::int64_t sign) const {
  at.add(along.step, base);
  const core::Offsets pick_step = along.step.times(sign);
  const auto* input = static_cast<const std::byte*>(x.data()) + at.input;
  std::byte* values = static_cast<std::byte*>(outputs[0]->data()) + at.output[0];
  std::byte* indices = static_cast<std::byte*>(outputs[1]->data()) + at.output[1];
  core::with_width(rule.width, [&](auto element) {
    core::with_width(size_of(outputs[1]->dtype()), [&](auto index_type) {
      using T = decltype(element);
      const core::ScalarKey<T> key(rule);
      const core::KeyKind kind = rule.kind;
      const bool omits_nan = rule.omits_nan;
      for (std::int64_t i = 0; i < count; ++i) {
        const T bits = core::load<T>(input + i * step.input + picks[i] * pick_step.input);
        T value = key.reported(bits);
        std::int64_t index = at.ordinal + picks[i] * pick_step.ordinal;
        if (kind != core::KeyKind::floating) {
          value = key.decode(kind, key.encode(kind, bits));
        } else if (omits_nan && key.is_omitted(key.encode(kind, bits))) {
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

void topk(const core::TopK& topk, core::Outputs outputs) {
  if (topk.k() == 1) return reduce(topk.as_reduction(outputs), outputs);
  const TopKJob job(topk, outputs);
  const bool is_wide = job.rule.width == 8;
  if (suits_lanes(job))
    return is_wide ? select_by_lanes<std::int64_t>(job) : select_by_lanes<std::int32_t>(job);
  is_wide ? select_by_rows<std::int64_t>(job) : select_by_rows<std::int32_t>(job);
}

}  // namespace argpeak::cpu
