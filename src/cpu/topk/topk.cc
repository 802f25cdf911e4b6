// Chooses a method for top-k, and writes its results. A "row" is one 1-D slice of the input along
// the chosen axis, and gives k results.
//
// The method `rows` takes one row at a time. `lanes` gives a row to each slot ("lane") of a SIMD
// vector, and inserts every element into that row's sorted list of k entries ("places"). `screened`
// does the same, but first finds a threshold for each row and inserts only the elements that reach
// it. Rows are "strided" if neighbouring rows are closer in memory than the elements of one row.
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

/// With fewer rows than this, a method that has one row in each lane would leave most lanes idle.
constexpr std::int64_t kFewestRows = 8;

/// Tells whether rows are short enough to insert every element. An insertion compares with all k
/// places, so in a longer row it is cheaper to screen the elements first.
bool are_rows_short(const core::TopKPlan& plan) {
  constexpr std::int64_t kAlwaysShort = 100;
  constexpr std::int64_t kMostInsertedBytes = 1024;
  return plan.along.length <=
         std::max(kAlwaysShort, kMostInsertedBytes / plan.input.width / plan.k);
}

/// Tells whether rows are short enough for the method `screened` to beat the method `rows`. The
/// latter has a fixed cost for each row, and reads a part of the row twice. Both of those costs
/// matter less as rows get longer.
bool is_worth_screening(const core::TopKPlan& plan) {
  constexpr std::int64_t kElementsForEachPlace = 256;
  constexpr std::int64_t kLongestScreened = 2048;
  return plan.along.length <= std::min(kElementsForEachPlace * plan.k, kLongestScreened);
}

/// Makes the job for a plan. The methods `lanes` and `screened` fill a vector with consecutive rows
/// along the loop job.rows[0]. If that loop has too few rows, it is swapped with job.rows[1], which
/// may have more.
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
  // Strided rows usually stay with `lanes`, which reads them in the order of memory, whereas
  // `screened` must transpose them and reads only short runs. `screened` is considered only if k is
  // above kFewPlaces, so that insertions are slow, and if there are at most kRowsInALongRun
  // neighbouring rows, so that `lanes` would read short runs too.
  constexpr std::int64_t kFewPlaces = 8;
  constexpr std::int64_t kRowsInALongRun = 128;
  const bool stays_strided =
      job.is_strided() && (job.k <= kFewPlaces || job.rows[0].length > kRowsInALongRun);
  if (are_rows_short(job) || stays_strided) return lanes;
  if (is_worth_screening(job)) return screened;
  return job.is_strided() ? lanes : rows;
}

/// One result, for sorting by index. If a row has fewer than k eligible elements, its last results
/// are padding with the index -1. As an unsigned number that index is the largest, so the padding
/// stays last.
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
  const int workers = worker_count(kBytesPerResult * static_cast<double>(rows * sorted.k));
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
    // With k = 1, this is a max or min with indices. A ReducePlan numbers the elements in the order
    // in which its loop visits them. plan.along always runs forwards through memory, and its
    // step.ordinal is -1 if the indices fall in that direction. The loop is then reversed, to start
    // from index 0.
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
