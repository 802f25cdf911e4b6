// Spreads one call's work over threads: OpenMP's, or the application's own if it has called
// set_parallel_for(). A "worker" is one of the parallel tasks that the work is split into. The size
// of a job is given as the bytes that it reads. A job that mostly computes gives the bytes that
// could be read in the same time.
#pragma once

#include <cstdint>
#include <functional>

#include "core/arithmetic.h"

namespace argpeak::cpu {

/// The fewest bytes that a worker is given. Handing work to a thread that is awake takes about as
/// long as reading this much from a cache near the core, so a smaller share would not pay.
inline constexpr std::int64_t kBytesPerWorker = std::int64_t{96} * 1024;

/// Returns how many workers are worth using, right now, for a job that touches `bytes`. Inside a
/// worker it is always 1, so jobs are never split twice.
int worker_count(double bytes);

/// While `alone` is true, the calls that this thread makes use no other threads. This is for a
/// caller that already runs a separate call on each core.
void work_alone(bool alone);

/// Replaces kBytesPerWorker, so that tests can split small tensors among threads too. While the
/// value differs from kBytesPerWorker, worker_count() also skips its check of whether waking the
/// threads would save time, so that the split is predictable.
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
  const auto take_share = [&](int worker) { task(worker, share_of(count, workers, worker)); };
  // A std::function would allocate to copy the lambda, and could then fail after outputs are
  // written.
  run_in_parallel(workers, std::cref(take_share));
}

}  // namespace argpeak::cpu
