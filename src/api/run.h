// Hands a request's plan to its back end. The C++ functions and the bindings all come through here.
#pragma once

#include <array>
#include <optional>

#include "core/requests.h"

namespace argpeak::api {

/// Each overload runs one operation. The request must have passed core::check(), and the outputs
/// must have the shape and types that it returned.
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
  /// The `where` mask, as one adjacent bool for each element that says whether it competes. It is
  /// null if all do.
  const void* where;
};

/// Tells whether reduce_run() should handle this run. It is false if that function cannot, or if
/// the run is long enough to gain from a plan and threads.
bool suits_reduce_run(const Run& run, core::Returns returns);

/// One entry for each output. An index fills its entry, and a value takes only the first bytes.
using RunResults = std::array<std::int64_t, 2>;

/// Reduces the run with the default rules: NaN propagates, and the first of equals wins. The result
/// is empty if a hidden element came out as the winner, and the caller must then make an ordinary
/// request.
std::optional<RunResults> reduce_run(const Run& run, Order order, core::Returns returns);

/// For tests: makes the CPU's pivots and samples the same in every process.
void seed_random(std::uint64_t seed);

/// Gives the name of the thread pool that this build uses.
const char* thread_pool();

/// With `alone`, calls from this thread use no other threads. That is for an application which
/// already runs one call on each core.
void work_alone(bool alone);

inline Tensor new_output(const View& x, const core::Results& results, std::size_t i) {
  return {x.memory().queue, results.dtypes[i], results.shape, results.strides(x, i)};
}

/// The public functions are built from the next three. into() writes to the caller's views,
/// single() returns one new tensor, and pair() returns two.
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
