// Spreads one call's work over OpenMP's threads or the host's.
#pragma once

#include <cstdint>
#include <functional>

#include "core/arithmetic.h"

namespace argpeak::cpu {

/// Handing work to a thread that is awake costs about as long as reading this much from a near
/// cache.
inline constexpr std::int64_t kBytesPerWorker = std::int64_t{96} * 1024;

/// How many workers a job that touches `bytes` is worth at this moment. Within a worker, one.
int worker_count(double bytes);

/// For a host that already runs a call on each core. It affects only the calling thread.
void work_alone(bool alone);

/// Tests lower the bytes that earn a worker, so that small tensors are split too, and always.
void set_bytes_per_worker(std::int64_t bytes);

/// The first exception that a task throws reaches the caller, once all have ended.
void run_in_parallel(int workers, const std::function<void(int)>& task);

using core::Range;

/// Share number `share` of `shares` nearly equal ones of [0, count).
inline Range share_of(std::int64_t count, std::int64_t shares, std::int64_t share) {
  if (shares == 1) return {0, count};
  const std::int64_t each = count / shares;
  const std::int64_t extra = count % shares;
  const std::int64_t begin = share * each + (share < extra ? share : extra);
  return {begin, begin + each + (share < extra ? 1 : 0)};
}

/// Calls task(worker, range) with each worker's share of [0, count). The shares are the same from
/// call to call, so a tensor that fits the cores' own caches stays there.
template <typename Task>
void for_each_share(int workers, std::int64_t count, const Task& task) {
  if (workers == 1) {
    task(0, Range{0, count});
    return;
  }
  run_in_parallel(workers, [&](int worker) { task(worker, share_of(count, workers, worker)); });
}

}  // namespace argpeak::cpu
