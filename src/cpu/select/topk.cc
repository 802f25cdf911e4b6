// Chooses the method, and writes the results.
#include <atomic>
#include <utility>

#include "core/arithmetic.h"
#include "cpu/reduce/reduce.h"
#include "cpu/select/select.h"
#include "cpu/select/topk_job.h"

namespace argpeak::cpu {
namespace {

std::atomic<std::optional<TopKMethod>> forced;

/// Fewer rows leave the lanes idle.
constexpr std::int64_t kFewestRows = 8;

/// Each element meets all k places, which in a long row costs more than setting the row up.
bool are_rows_short(const core::TopKPlan& plan) {
  constexpr std::int64_t kMostInsertions = 1150;
  return plan.along.length <= kMostInsertions / (plan.k + 1);
}

/// The first loop over rows is the one for the lanes.
TopKJob job_for(const core::TopKPlan& plan) {
  TopKJob job{plan};
  if (job.rows.size() > 1 && job.rows[0].length < kFewestRows && are_rows_short(plan))
    std::swap(job.rows[0], job.rows[1]);
  return job;
}

TopKMethod choose(const TopKJob& job) {
  using enum TopKMethod;
  const std::optional<TopKMethod> wanted = forced;
  if (wanted == rows || (wanted == lanes && lanes_accept(job))) return *wanted;
  if (job.k == 1) return reduction;
  if (!lanes_accept(job) || job.rows[0].length < kFewestRows) return rows;
  return job.is_strided() || are_rows_short(job) ? lanes : rows;
}

}  // namespace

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
        const bool is_omitted = omits_nan && scalar.is_omitted(scalar.encode(kind, bits));
        const std::int64_t index = is_omitted ? -1 : at.ordinal + picks[i] * pick_step.ordinal;
        core::store(values + i * step.output[0], scalar.result(kind, bits));
        core::store(indices + i * step.output[1], static_cast<decltype(index_type)>(index));
      }
    });
  });
}

template void TopKJob::write(core::Offsets, core::Offsets, const std::int32_t*, std::int64_t,
                             std::int64_t, std::int64_t) const;
template void TopKJob::write(core::Offsets, core::Offsets, const std::int64_t*, std::int64_t,
                             std::int64_t, std::int64_t) const;

TopKMethod method_for(const core::TopKPlan& plan) { return choose(job_for(plan)); }

void force_topk_method(std::optional<TopKMethod> method) { forced = method; }

void run(const core::TopKPlan& plan) {
  const TopKJob job = job_for(plan);
  const TopKMethod method = choose(job);
  if (method == TopKMethod::reduction) {
    // A reduction numbers its elements as its loop runs, so that must be the index's way.
    core::Offsets origin = plan.origin;
    core::Loops along;
    along.push_back({plan.along.length, plan.along.step.times(plan.along.step.ordinal)});
    origin.add(plan.along.step, origin.ordinal);
    return run(core::ReducePlan(plan, core::Returns::values_and_indices, {plan.key}, plan.ties,
                                plan.rows, along, origin));
  }
  const bool is_wide = job.rule.width == 8;
  if (method == TopKMethod::lanes) {
    is_wide ? select_by_lanes<std::int64_t>(job) : select_by_lanes<std::int32_t>(job);
  } else {
    is_wide ? select_by_rows<std::int64_t>(job) : select_by_rows<std::int32_t>(job);
  }
  if (job.mask.handle != nullptr) mend_masked_places(job);
}

}  // namespace argpeak::cpu
