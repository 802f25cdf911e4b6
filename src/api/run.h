// Hands a request's plan to its back end. The C++ functions and the bindings all come through here.
#pragma once

#include <array>
#include <optional>

#include "core/requests.h"

namespace argpeak::api {

/// The request has passed core::check(), and the outputs have the shape and types that it gave.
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

/// Evenly spaced elements on the host.
struct Run {
  const void* data;
  DType dtype;
  std::int64_t length;
  std::int64_t stride;
  /// Null, or an adjacent bool for each, which says whether it competes.
  const void* where;
};

/// False where a plan and threads are worth their time.
bool suits_reduce_run(const Run& run, core::Returns returns);

/// A value is in the first bytes of its entry.
using RunResults = std::array<std::int64_t, 2>;

/// With the default rules. Under a mask it is empty if the answer takes a request.
std::optional<RunResults> reduce_run(const Run& run, Order order, core::Returns returns);

/// For tests: makes the CPU's pivots and samples the same in every process.
void seed_random(std::uint64_t seed);

/// Whose threads this build uses.
const char* thread_pool();

/// For a host that already runs a call on each core. It affects only the calling thread.
void work_alone(bool alone);

inline Tensor new_output(const View& x, const core::Results& results, std::size_t i) {
  return {x.memory().queue, results.dtypes[i], results.shape, results.strides(x, i)};
}

/// The forms of a public function: into the caller's views, and into one or two new tensors.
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
