// The reduction method of pooling, for large windows that barely overlap. It hands the windows to
// the kernels that compute max and argmax along axes (cpu/reduce/). A block of evenly spaced
// windows of one shape can be described as a strided view of the input, so one reduction call pools
// the whole block. A window that the padding cuts short has a different shape, and so needs a call
// of its own. So does each adaptive window, whose length varies.
//
// A tap is one position within a window, so a 3 x 3 window has 9 taps.
#include <algorithm>
#include <cassert>
#include <vector>

#include "core/global_pool.h"
#include "cpu/pool/job.h"
#include "cpu/reduce/reduce.h"

namespace argpeak::cpu {
namespace {

/// Each reduction call has a fixed cost for planning, so this method does not accept a job that
/// would need more calls than this.
constexpr double kMostReductions = 256;
/// The estimated time to convert one index, as the bytes that could be read in that time, which is
/// the unit of worker_count().
constexpr double kBytesPerRenumbering = 256;
/// Whole reductions are handed to threads only if each thread gets at least this many. With fewer,
/// the threads' shares would be too uneven.
constexpr int kFewestReductionsEach = 4;

Range whole_windows(const PoolJob& job, std::size_t i) {
  return job.axes[i].is_adaptive ? Range{} : job.axes[i].inner_outputs();
}

/// Divides the windows along axis i into ranges that one reduction can pool together. The evenly
/// spaced windows that touch no padding form one range, and every other window is a range of its
/// own.
std::vector<Range> segments_of(const PoolJob& job, std::size_t i) {
  const Range whole = whole_windows(job, i);
  std::vector<Range> segments;
  for (std::int64_t at = job.windows[i].begin; at < job.windows[i].end; at = segments.back().end)
    segments.push_back(at == whole.begin && whole.size() > 0 ? whole : Range{at, at + 1});
  return segments;
}

/// Converts the indices that the reductions have written, in place, into those that the pooling
/// must return. A reduction numbers the elements of one window 0, 1, 2, ... in C order, skipping
/// the padding, and writes the number of the best one.
void renumber(const PoolJob& job) {
  const std::int64_t missing = job.key->omits_nan ? core::all_ones(job.index_width()) : -1;
  for_each_window(
      job, job.windows, worker_count(count_of(job, job.windows) * kBytesPerRenumbering),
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
  // `zeros_tie` asks that -0 and +0 count as equal, so that the tie rule decides which is returned.
  // A reduction does that only when it also returns indices, so a job that has `zeros_tie` but no
  // indices is not accepted.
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
  // If the windows are adaptive in both height and width, there are many small reductions of about
  // the same size, so each thread is given whole reductions. Otherwise the reductions run one after
  // another, and each divides its own work among the threads.
  const bool are_alike = job.axes[kY].is_adaptive && job.axes[kX].is_adaptive;
  const int workers = are_alike ? job.workers() : 1;
  for_each_share(std::ssize(boxes) >= kFewestReductionsEach * workers ? workers : 1,
                 std::ssize(boxes), [&](int /*worker*/, Range share) {
                   for (std::int64_t i = share.begin; i < share.end; ++i) reduce_box(job, boxes[i]);
                 });
  if (job.index_width() != 0 && !core::are_indices_tap_numbers(job)) renumber(job);
}

}  // namespace argpeak::cpu
