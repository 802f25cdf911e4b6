// Spreads one call's work over threads: OpenMP's, or the application's own if it has called
// set_parallel_for(). The size of a job is given in bytes read, or in their equivalent in time.
#pragma once

#include <cstdint>
#include <functional>

#include "core/arithmetic.h"

namespace argpeak::cpu {

/// The least work that earns a worker. Handing work to a thread that is awake takes about as long
/// as reading this much from a near cache.
inline constexpr std::int64_t kBytesPerWorker = std::int64_t{96} * 1024;

/// Returns how many workers are worth using, right now, for a job that touches `bytes`. Inside a
/// worker it is always 1, so jobs are never split twice.
int worker_count(double bytes);

/// Makes this thread's calls use no other threads. It is for a caller that already runs a call on
/// each core.
void work_alone(bool alone);

/// Replaces kBytesPerWorker, so that tests can split small tensors too. Any other value also turns
/// off the check of whether threads would pay.
void set_bytes_per_worker(std::int64_t bytes);

/// Calls task(worker) for each worker. If tasks throw, the first exception is thrown again in the
/// caller once all have ended.
void run_in_parallel(int workers, const std::function<void(int)>& task);

using core::Range;

/// Divides the numbers from 0 to count - 1 into `shares` nearly equal ranges, and returns range
/// number `share`.
inline Range share_of(std::int64_t count, std::int64_t shares, std::int64_t share) {
  if (shares == 1) return {0, count};
  const std::int64_t each = count / shares;
  const std::int64_t extra = count % shares;
  const std::int64_t begin = share * each + (share < extra ? share : extra);
  return {begin, begin + each + (share < extra ? 1 : 0)};
}

/// Calls task(worker, range) with each worker's share of the numbers from 0 to count - 1. A worker
/// gets the same share in every call, so data that fits its core's own cache is still there next
/// time.
template <typename Task>
void for_each_share(int workers, std::int64_t count, const Task& task) {
  if (workers == 1) {
    task(0, Range{0, count});
    return;
  }
  run_in_parallel(workers, [&](int worker) { task(worker, share_of(count, workers, worker)); });
}

}  // namespace argpeak::cpu
