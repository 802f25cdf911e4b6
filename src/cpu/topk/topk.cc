// Chooses the method, and writes the results.
#include <atomic>
#include <utility>
#include <vector>

#include "core/odometer.h"
#include "cpu/rank/rank.h"
#include "cpu/reduce/reduce.h"
#include "cpu/threads/threads.h"
#include "cpu/topk/job.h"
#include "cpu/topk/topk.h"

namespace argpeak::cpu {
namespace {

std::atomic<std::optional<TopKMethod>> forced;

/// Fewer rows leave the lanes idle.
constexpr std::int64_t kFewestRows = 8;

/// Each element meets all k places, which in a longer row costs more than screening it.
bool are_rows_short(const core::TopKPlan& plan) {
  constexpr std::int64_t kAlwaysShort = 100;
  constexpr std::int64_t kMostInsertedBytes = 1024;
  return plan.along.length <=
         std::max(kAlwaysShort, kMostInsertedBytes / plan.input.width / plan.k);
}

/// A longer row pays for its own set-up, and few of its chunks are read twice.
bool is_worth_screening(const core::TopKPlan& plan) {
  constexpr std::int64_t kElementsForEachPlace = 256;
  constexpr std::int64_t kLongestScreened = 2048;
  return plan.along.length <= std::min(kElementsForEachPlace * plan.k, kLongestScreened);
}

/// The first loop over rows is the one for the lanes.
TopKJob job_for(const core::TopKPlan& plan) {
  TopKJob job{plan};
  if (job.rows.size() > 1 && job.rows[0].length < kFewestRows && lanes_accept(job) &&
      is_worth_screening(plan))
    std::swap(job.rows[0], job.rows[1]);
  return job;
}

TopKMethod choose(const TopKJob& job) {
  using enum TopKMethod;
  const std::optional<TopKMethod> wanted = forced;
  if (wanted == rows || (wanted && wanted != reduction && lanes_accept(job))) return *wanted;
  if (job.k == 1) return reduction;
  if (!lanes_accept(job) || job.rows[0].length < kFewestRows) return rows;
  // Screening has to transpose strided rows, and reads them in short runs. That only pays if each
  // element would otherwise meet many places, and if the rows are too few to be read in long runs.
  constexpr std::int64_t kFewPlaces = 8;
  constexpr std::int64_t kRowsInALongRun = 128;
  const bool stays_strided =
      job.is_strided() && (job.k <= kFewPlaces || job.rows[0].length > kRowsInALongRun);
  if (are_rows_short(job) || stays_strided) return lanes;
  if (is_worth_screening(job)) return screened;
  return job.is_strided() ? lanes : rows;
}

/// The index is unsigned, so that the padding's -1 stays last.
using IndexAndValue = std::pair<std::uint64_t, std::int64_t>;

void order_by_index(const core::TopKPlan& plan, Range share, std::vector<IndexAndValue>& places) {
  core::Odometer row(plan.rows, plan.origin, share.begin);
  for (std::int64_t left = share.size(); left > 0; --left, row.advance()) {
    const Slots values = slots_of(plan, 0, row.offsets(), plan.place_step);
    const Slots indices = slots_of(plan, 1, row.offsets(), plan.place_step);
    for (std::int64_t i = 0; i < plan.k; ++i) places[i] = {indices.load(i), values.load(i)};
    std::sort(places.begin(), places.end());
    for (std::int64_t i = 0; i < plan.k; ++i) {
      indices.store(i, static_cast<std::int64_t>(places[i].first));
      values.store(i, places[i].second);
    }
  }
}

}  // namespace

void TopKJob::write(const ResultWriter& writer, const core::Offsets& first,
                    const core::Loop& results, const void* keys, const Positions& positions) const {
  const Slots values = slots_of(*this, 0, first, results.step);
  const Slots indices = slots_of(*this, 1, first, results.step);
  if (values.first != nullptr) writer.write_values(keys, results.length, values);
  writer.write_indices(positions.scaled(first.ordinal, along.step.ordinal), results.length,
                       indices);
  writer.write_exceptions(keys, results.length, values, indices, [&](std::int64_t i) {
    return input.data() + first.input + i * results.step.input + positions[i] * along.step.input;
  });
}

TopKMethod method_for(const core::TopKPlan& plan) { return choose(job_for(plan)); }

void force_topk_method(std::optional<TopKMethod> method) { forced = method; }

void run_unsorted(const core::TopKPlan& sorted, const core::CutPlan& cut) {
  is_sorting_twice_quicker(sorted.k, sorted.along.length) ? run_then_order_by_index(sorted)
                                                          : run(cut);
}

void run_then_order_by_index(const core::TopKPlan& sorted) {
  const std::int64_t rows = core::iteration_count(sorted.rows);
  const int workers = worker_count(256.0 * static_cast<double>(rows * sorted.k));
  // This is allocated first, so that a lack of memory leaves the outputs untouched.
  std::vector places(workers, std::vector<IndexAndValue>(sorted.k));
  run(sorted);
  for_each_share(workers, rows,
                 [&](int worker, Range share) { order_by_index(sorted, share, places[worker]); });
}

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
  if (method == TopKMethod::rows) {
    is_wide ? select_by_rows<std::int64_t>(job) : select_by_rows<std::int32_t>(job);
  } else {
    const bool screens = method == TopKMethod::screened;
    is_wide ? select_by_lanes<std::int64_t>(job, screens)
            : select_by_lanes<std::int32_t>(job, screens);
  }
  if (job.mask.handle != nullptr) fix_masked_ties(job);
}

}  // namespace argpeak::cpu
