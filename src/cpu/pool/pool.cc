// Chooses a method of pooling on the CPU, and runs it. The methods, which pool.h lists, differ in
// what the lanes (elements) of a SIMD vector hold. choose() tries the special cases first, and then
// prefers the method that leaves the fewest lanes idle.
//
// A tap is one position within a window, so a 3 x 3 window has 9 taps. A plane is the spatial data
// of one sample and one channel. A tile is a block of neighbouring windows that one thread pools at
// a time. Adaptive windows are those whose lengths vary so as to give a requested number of
// outputs.
#include "cpu/pool/pool.h"

#include <atomic>

#include "cpu/pool/job.h"

namespace argpeak::cpu {
namespace {

struct Method {
  bool (*accepts)(const PoolJob& job);
  void (*run)(const PoolJob& job);
};

/// This table is indexed by PoolMethod, so its entries must be in the order of that enum.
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

  // The methods that use tiles build a list of every tap of a window, and pool each window on a
  // single thread. The reduction method needs no list and can split a window among threads, so it
  // is preferred for windows with more taps than these limits. The first limit is for input without
  // interleaved channels. The other two are for channels-last input, where a global window is one
  // that is alone in its plane.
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
  // The reduction method is also fast where it can read long runs of adjacent elements. That is the
  // case if a window covers whole rows of the input, or if it has only a few rows and each is
  // several vectors wide.
  constexpr std::int64_t kShortestRun = 16;
  constexpr std::int64_t kVectorsInLongRow = 4;
  constexpr double kTooManyRows = 8;
  const bool is_one_run =
      job.window_elements() >= kShortestRun && x.outputs == 1 && x.kernel == x.length && pixel == 1;
  const bool is_long = x.kernel * pixel >= kVectorsInLongRow * lanes && x.kernel >= kShortestRun &&
                       height < kTooManyRows;
  if ((is_one_run || is_long) && barely_overlap && accepts(reduction)) return reduction;

  // Here an unrolled kernel is used only if a row has enough windows to fill over half a vector.
  if (2 * x.outputs > lanes && accepts(unrolled)) return unrolled;
  // Choose between the rows method and the planes method by the fraction of a vector's lanes that
  // would do useful work (`row_fill` and `plane_fill`). The rows method leaves lanes idle if a row
  // has few windows, and the planes method does if there are few planes. With a stride above 2, the
  // rows method also pools a window at every column, and discards most of the results.
  constexpr std::int64_t kFewestPlanes = 3;
  // For uneven windows or a stride above 2, the rows method is given this fixed score.
  constexpr double kWastefulRowFill = 0.5;
  // Otherwise its score is scaled by this, so that the planes method wins a close contest.
  constexpr double kRowFillWeight = 0.75;
  const std::int64_t count = job.loops.others[0].length;
  const bool are_rows_wasteful =
      x.is_adaptive || x.outputs < lanes || (x.stride > 2 && x.outputs < 2 * lanes);
  const double row_fill =
      x.is_adaptive || x.stride > 2
          ? kWastefulRowFill
          : kRowFillWeight * static_cast<double>(x.outputs) / static_cast<double>(lanes);
  const double plane_fill =
      static_cast<double>(count) / static_cast<double>(core::round_up(count, lanes));
  if (are_rows_wasteful && plane_fill > row_fill && count >= kFewestPlanes && accepts(planes))
    return planes;
  // The columns method pools down each column with vectors, and then across the columns with scalar
  // code. The scalar part is a small share of the work only if windows have many rows. The limit is
  // lower for windows of uneven widths, because the rows method cannot take those.
  constexpr double kTallAdaptiveWindow = 6;
  constexpr double kTallWindow = 12;
  // Evenly spaced windows up to this wide have few taps across, so the rows method keeps them.
  constexpr std::int64_t kNarrowWindow = 4;
  const bool are_tall = x.is_adaptive ? height >= kTallAdaptiveWindow
                                      : height >= kTallWindow && x.kernel > kNarrowWindow;
  if (barely_overlap && are_tall && accepts(columns)) return columns;
  if (accepts(rows)) return rows;
  if (pixel == 1 && count >= kFewestPlanes && accepts(planes)) return planes;
  return accepts(channels) ? channels : elements;
}

/// Writes the results of the windows that lie wholly in the padding, which the chosen method skips.
/// Along each axis, such windows lie before or after the range `job.windows`. Once an axis is done
/// it is narrowed to that range, so that the corners are not written twice.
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
