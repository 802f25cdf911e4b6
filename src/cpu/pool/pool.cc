// Chooses how to pool on the CPU. The methods differ in what the lanes of a vector hold, and pool.h
// lists them. choose() tries the special cases first, and prefers the method that leaves the fewest
// lanes idle.
#include "cpu/pool/pool.h"

#include <atomic>

#include "cpu/pool/job.h"

namespace argpeak::cpu {
namespace {

struct Method {
  bool (*accepts)(const PoolJob& job);
  void (*run)(const PoolJob& job);
};

/// In PoolMethod's order.
constexpr std::array<Method, 7> kMethods{{{unrolled_accepts, pool_unrolled},
                                          {channels_accept, pool_channels},
                                          {rows_accept, pool_rows},
                                          {planes_accept, pool_planes},
                                          {columns_accept, pool_columns},
                                          {reduction_accepts, pool_as_reduction},
                                          {[](const PoolJob&) { return true; }, pool_elements}}};

std::atomic<std::optional<PoolMethod>> forced;

PoolMethod choose(const PoolJob& job) {
  using enum PoolMethod;
  const auto accepts = [&](PoolMethod method) {
    return kMethods[static_cast<std::size_t>(method)].accepts(job);
  };
  if (const std::optional<PoolMethod> method = forced; method && accepts(*method)) return *method;
  const auto& [z, y, x] = job.axes;
  const std::int64_t lanes = job.lanes();
  const std::int64_t pixel = job.loops.channels.length;
  const double height = static_cast<double>(z.kernel) * static_cast<double>(y.kernel);
  const bool barely_overlap =
      std::all_of(job.axes.begin(), job.axes.end(), [](const core::SpatialAxis& axis) {
        return axis.outputs == 1 || axis.kernel <= 2 * axis.stride;
      });

  // The methods that use tiles list a window's taps, and give the whole window to one thread. A
  // reduction does neither, so it is better beyond these numbers of taps.
  constexpr double kManyTapsInPlane = 16384;
  constexpr double kManyTapsOverChannels = 1024;
  constexpr double kManyTapsInGlobalWindow = 48;
  const bool is_global = z.outputs == 1 && y.outputs == 1 && x.outputs == 1;
  const double many_taps = pixel == 1  ? kManyTapsInPlane
                           : is_global ? kManyTapsInGlobalWindow
                                       : kManyTapsOverChannels;
  if (job.window_elements() > many_taps && barely_overlap && accepts(reduction)) return reduction;
  if (pixel >= lanes) {
    if (accepts(unrolled)) return unrolled;
    return accepts(channels) ? channels : elements;
  }
  // A reduction is also good at a window that is one run of memory, or has only a few rows,
  // each several vectors wide.
  constexpr std::int64_t kShortestRun = 16;
  constexpr std::int64_t kVectorsInLongRow = 4;
  constexpr double kTooManyRows = 8;
  const bool is_one_run =
      job.window_elements() >= kShortestRun && x.outputs == 1 && x.kernel == x.length && pixel == 1;
  const bool is_long = x.kernel * pixel >= kVectorsInLongRow * lanes && x.kernel >= kShortestRun &&
                       height < kTooManyRows;
  if ((is_one_run || is_long) && barely_overlap && accepts(reduction)) return reduction;

  if (2 * x.outputs > lanes && accepts(unrolled)) return unrolled;
  // Choose between rows and planes by the share of their lanes that does useful work. Short rows
  // leave lanes idle in one, and few planes do in the other. With a stride above 2, the rows method
  // also pools at every position, and then discards most of the results.
  constexpr std::int64_t kFewestPlanes = 3;
  const std::int64_t count = job.loops.others[0].length;
  const bool are_rows_wasteful =
      x.is_adaptive || x.outputs < lanes || (x.stride > 2 && x.outputs < 2 * lanes);
  const double row_fill = x.is_adaptive || x.stride > 2
                              ? 0.5
                              : 0.75 * static_cast<double>(x.outputs) / static_cast<double>(lanes);
  const double plane_fill =
      static_cast<double>(count) / static_cast<double>(core::round_up(count, lanes));
  if (are_rows_wasteful && plane_fill > row_fill && count >= kFewestPlanes && accepts(planes))
    return planes;
  // The columns method ends with scalar code, which is a small share of its work only if windows
  // are tall.
  const bool are_tall = x.is_adaptive ? height >= 6 : height >= 12 && x.kernel > 4;
  if (barely_overlap && are_tall && accepts(columns)) return columns;
  if (accepts(rows)) return rows;
  if (pixel == 1 && count >= kFewestPlanes && accepts(planes)) return planes;
  return accepts(channels) ? channels : elements;
}

/// Fills in the results of the windows that lie wholly in the padding. Along each axis they form a
/// slab before `job.windows` and a slab after it.
void pool_empty_windows(const PoolJob& job) {
  if (job.windows == all_windows(job)) return;
  PoolJob slab = job;
  slab.windows = all_windows(job);
  for (std::size_t i = 0; i < job.axes.size(); ++i) {
    for (const Range side :
         {Range{0, job.windows[i].begin}, Range{job.windows[i].end, job.axes[i].outputs}}) {
      slab.windows[i] = side;
      if (count_of(slab, slab.windows) > 0) pool_elements(slab);
    }
    slab.windows[i] = job.windows[i];
  }
}

}  // namespace

void run(const core::PoolPlan& plan) {
  const PoolJob job(plan);
  pool_empty_windows(job);
  if (count_of(job, job.windows) > 0) kMethods[static_cast<std::size_t>(choose(job))].run(job);
}

PoolMethod method_for(const core::PoolPlan& plan) { return choose(PoolJob(plan)); }
void force_method(std::optional<PoolMethod> method) { forced = method; }

}  // namespace argpeak::cpu
