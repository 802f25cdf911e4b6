// The method of pooling for large windows that barely overlap, which hands them to the reduction
// kernels. Evenly spaced windows of one shape are a single reduction over a strided view of the
// input. A window that the padding cuts short, or an uneven adaptive one, needs a reduction of its
// own.
#include <algorithm>
#include <cassert>
#include <vector>

#include "core/global_pool.h"
#include "cpu/pool/job.h"
#include "cpu/reduce/reduce.h"

namespace argpeak::cpu {
namespace {

/// A job is refused if it would take more separate reductions than this.
constexpr double kMostReductions = 256;

Range whole_windows(const PoolJob& job, std::size_t i) {
  return job.axes[i].is_adaptive ? Range{} : job.axes[i].inner_outputs();
}

/// Divides the windows along axis i into the ranges that can share a reduction. Those that touch no
/// padding form one range, and each other window is a range of its own.
std::vector<Range> segments_of(const PoolJob& job, std::size_t i) {
  const Range whole = whole_windows(job, i);
  std::vector<Range> segments;
  for (std::int64_t at = job.windows[i].begin; at < job.windows[i].end; at = segments.back().end)
    segments.push_back(at == whole.begin && whole.size() > 0 ? whole : Range{at, at + 1});
  return segments;
}

/// Turns the reductions' indices into the pooling's. A reduction gives the winner's number among
/// those taps of its window that lie in the input.
void renumber(const PoolJob& job) {
  const std::int64_t missing = job.key->omits_nan ? core::all_ones(job.index_width()) : -1;
  for_each_window(
      job, job.windows, worker_count(count_of(job, job.windows) * 256),
      [&](const core::Offsets& at, const Spatial<core::Taps>& taps) {
        std::byte* address = job.outputs[1].data() + at.output[1];
        std::int64_t number = core::load_index(address, job.index_width(), false);
        if (number == missing) return;
        Spatial<std::int64_t> tap{taps[kZ].begin, taps[kY].begin, taps[kX].begin};
        for (const std::size_t i : {kX, kY, kZ}) {
          const std::int64_t outer = number < taps[i].count() ? 0 : number / taps[i].count();
          tap[i] += number - outer * taps[i].count();
          number = outer;
        }
        core::store_index(address, job.index_width(), at_tap(job, at, taps, tap).ordinal);
      });
}

void reduce_box(const PoolJob& job, const Spatial<Range>& box) {
  const Spatial<std::int64_t> first{box[kZ].begin, box[kY].begin, box[kX].begin};
  const Spatial<core::Taps> taps = taps_of(job, first);
  core::Loops sets = job.planes;
  core::Loops elements;
  for (const std::size_t i : {kX, kY, kZ}) {
    const core::SpatialAxis& axis = job.axes[i];
    if (box[i].size() > 1)
      sets.push_back({box[i].size(), {axis.stride * axis.input_stride, axis.output_stride, 0}});
    if (taps[i].count() > 1)
      elements.push_back({taps[i].count(), {axis.dilation * axis.input_stride, {}, 0}});
  }
  const auto returns =
      job.index_width() != 0 ? core::Returns::values_and_indices : core::Returns::values;
  const core::Offsets origin = at_tap(job, at_window(job, job.origin, first), taps,
                                      {taps[kZ].begin, taps[kY].begin, taps[kX].begin});
  run(core::ReducePlan(job, returns, {job.key}, job.ties, sets, elements, origin));
}

}  // namespace

bool reduction_accepts(const PoolJob& job) {
  double reductions = 1;
  for (std::size_t i = 0; i < job.axes.size(); ++i)
    reductions *= static_cast<double>(job.windows[i].size() -
                                      std::max<std::int64_t>(whole_windows(job, i).size() - 1, 0));
  // Without indices a reduction does not treat -0 and +0 as equal, so it cannot serve a job that
  // needs them to tie.
  return !job.has_gaps && reductions <= kMostReductions &&
         (job.index_width() != 0 || !job.key->zeros_tie);
}

void pool_as_reduction(const PoolJob& job) {
  assert(reduction_accepts(job));
  std::vector<Spatial<Range>> boxes;
  for (const Range& z : segments_of(job, kZ)) {
    for (const Range& y : segments_of(job, kY)) {
      for (const Range& x : segments_of(job, kX)) boxes.push_back({z, y, x});
    }
  }
  // Adaptive windows make many small reductions of about the same size, so threads take whole ones.
  // Otherwise the reductions run in turn, and each uses the threads itself.
  const bool are_alike = job.axes[kY].is_adaptive && job.axes[kX].is_adaptive;
  const int workers = are_alike ? job.workers() : 1;
  for_each_share(std::ssize(boxes) >= 4 * workers ? workers : 1, std::ssize(boxes),
                 [&](int /*worker*/, Range share) {
                   for (std::int64_t i = share.begin; i < share.end; ++i) reduce_box(job, boxes[i]);
                 });
  if (job.index_width() != 0 && !core::are_indices_tap_numbers(job)) renumber(job);
}

}  // namespace argpeak::cpu
