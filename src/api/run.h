// Runs a request, which holds the arguments of one call (see core/requests.h). The C++ functions
// and the bindings for other languages all come through here. run() turns the request into a plan,
// which is loops over memory, and hands the plan to the CPU's kernels or to a GPU's driver.
// reduce_run() is a shortcut without a plan, for the simplest reductions.
#pragma once

#include <array>
#include <optional>

#include "core/requests.h"

namespace argpeak::api {

/// Each overload runs one operation. The request must have passed core::check(), and the outputs
/// must have the shape and types that core::check() returned.
void run(const core::ReduceRequest& request, core::Outputs outputs);
void run(const core::PoolRequest& request, core::Outputs outputs);
void run(const core::UnpoolRequest& request, core::Outputs outputs);
void run(const core::TopKRequest& request, core::Outputs outputs);
void run(const core::KthRequest& request, core::Outputs outputs);
void run(const core::TopKMaskRequest& request, core::Outputs outputs);
void run(const core::QuantileRequest& request, core::Outputs outputs);
void run(const core::LikelyRequest& request, core::Outputs outputs);
void run(const core::LogProbabilityRequest& request, core::Outputs outputs);
void run(const core::SampleRequest& request, core::Outputs outputs);
void run(const core::ResizeRequest& request, core::Outputs outputs);
void run(const core::ThresholdRequest& request, core::Outputs outputs);

Peaks run(const core::PeakRequest& request);
Peaks run(const core::LocalRequest& request);

void measure_peaks(const core::PeakMeasures& job);

/// A run of evenly spaced elements in host memory, to be reduced to one result without a plan.
struct Run {
  const void* data;
  DType dtype;
  std::int64_t length;
  std::int64_t stride;
  /// An optional mask: a contiguous array with one bool for each element, which is true if that
  /// element competes. Null means that every element competes.
  const void* where;
};

/// Tells whether the shortcut reduce_run() should handle this run. The answer is false if
/// reduce_run() does not support the run's stride, type or mask, or if the run is long enough to
/// gain from a plan and threads.
bool suits_reduce_run(const Run& run, core::Returns returns);

/// The one or two results of reduce_run(). An index is stored as an int64. A value keeps the
/// input's type, and its bytes are copied to the start of its entry.
using RunResults = std::array<std::int64_t, 2>;

/// Reduces the run with the default rules: a NaN beats every number, and the first of equal
/// elements wins. Returns nothing if the search ends on an element that `where` masks out, as it
/// does when all are masked out. The caller must then use run() instead.
std::optional<RunResults> reduce_run(const Run& run, Order order, core::Returns returns);

/// Seeds the random numbers with which the CPU's selection algorithms choose pivots and samples, so
/// that a test takes the same path in every process.
void seed_random(std::uint64_t seed);

/// Gives the name of the thread pool that this build uses.
const char* thread_pool();

/// If `alone` is true, later calls from this thread do all their work on this thread. That suits an
/// application which already runs one call on each core.
void work_alone(bool alone);

inline Tensor new_output(const View& x, const core::Results& results, std::size_t i) {
  return {x.memory().queue, results.dtypes[i], results.shape, results.strides(x, i)};
}

/// The public functions are built from into(), single() and pair(), each of which checks a request
/// and runs it. into() writes to the caller's views, single() returns one new tensor, and pair()
/// returns two.
template <typename Request, typename... Views>
void into(const Request& request, const Views&... views) {
  const std::array<const MutableView*, sizeof...(Views)> outputs{&views...};
  check(request, outputs);
  run(request, outputs);
}

template <typename Request>
Tensor single(const Request& request) {
  Tensor result = new_output(*request.x, check(request, {}), 0);
  run(request, std::array<const MutableView*, 1>{&result});
  return result;
}

template <typename Pair = ValuesAndIndices, typename Request>
Pair pair(const Request& request) {
  const core::Results results = check(request, {});
  Pair result{new_output(*request.x, results, 0), new_output(*request.x, results, 1)};
  const auto& [first, second] = result;
  run(request, std::array<const MutableView*, 2>{&first, &second});
  return result;
}

}  // namespace argpeak::api
