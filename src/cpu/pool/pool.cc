// Chooses the method.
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

  // Tiles give each window to one thread, and list its taps.
  const bool is_global = z.outputs == 1 && y.outputs == 1 && x.outputs == 1;
  const double many_taps = pixel == 1 ? 16384 : is_global ? 48 : 1024;
  if (job.window_elements() > many_taps && barely_overlap && accepts(reduction)) return reduction;
  if (pixel >= lanes) {
    if (accepts(unrolled)) return unrolled;
    return accepts(channels) ? channels : elements;
  }
  // A window that is one run of memory, or as wide as a few vectors, is a reduction's usual work.
  const bool is_one_run =
      job.window_elements() >= 16 && x.outputs == 1 && x.kernel == x.length && pixel == 1;
  const bool is_long = x.kernel * pixel >= 4 * lanes && x.kernel >= 16 && height < 8;
  if ((is_one_run || is_long) && barely_overlap && accepts(reduction)) return reduction;

  if (2 * x.outputs > lanes && accepts(unrolled)) return unrolled;
  // Short rows leave lanes idle, as few planes do. A stride past 2 folds in more places than it
  // keeps.
  const std::int64_t count = job.loops.others[0].length;
  const bool are_rows_wasteful =
      x.is_adaptive || x.outputs < lanes || (x.stride > 2 && x.outputs < 2 * lanes);
  const double row_fill = x.is_adaptive || x.stride > 2
                              ? 0.5
                              : 0.75 * static_cast<double>(x.outputs) / static_cast<double>(lanes);
  const double plane_fill =
      static_cast<double>(count) / static_cast<double>(core::round_up(count, lanes));
  if (are_rows_wasteful && plane_fill > row_fill && count >= 3 && accepts(planes)) return planes;
  // Scalar code gets a small share once a column of many taps has become one element.
  const bool are_tall = x.is_adaptive ? height >= 6 : height >= 12 && x.kernel > 4;
  if (barely_overlap && are_tall && accepts(columns)) return columns;
  if (accepts(rows)) return rows;
  if (pixel == 1 && count >= 3 && accepts(planes)) return planes;
  return accepts(channels) ? channels : elements;
}

/// They lie in two slabs along each axis, around the others.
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
