// Keeps the user's settings for threads, decides how many "workers" a job is split among, and runs
// them. The workers run on the application's own thread pool if it has supplied one through
// set_parallel_for(), and otherwise on the library's team of threads (team.h).
#include "cpu/threads/threads.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>
#include <mutex>
#include <utility>

#include "argpeak/cpu.h"
#include "argpeak/errors.h"
#include "core/message.h"
#include "cpu/threads/team.h"
#include "system/system.h"

namespace argpeak {
namespace {

std::atomic<int> requested_threads{0};
std::atomic<std::int64_t> bytes_per_worker{cpu::kBytesPerWorker};
thread_local bool works_alone = false;

// The "host loop" is the function that the application has given to set_parallel_for(). While there
// is none, this flag lets calls skip the mutex below. Otherwise a fork() during another thread's
// call could leave the child process with the mutex locked for ever.
std::atomic<bool> has_host_loop{false};
std::mutex host_loop_mutex;
// The pointer to the host loop is deliberately never destroyed, because another thread may still be
// in a call while the process exits.
auto& host_loop() {
  static auto& loop = *new std::shared_ptr<const ParallelFor>;
  return loop;
}

std::shared_ptr<const ParallelFor> current_host_loop() {
  if (!has_host_loop) return nullptr;
  const std::lock_guard lock(host_loop_mutex);
  return host_loop();
}

}  // namespace

int get_num_threads() {
  const int requested = requested_threads;
  if (has_host_loop) return requested != 0 ? requested : system::own_threads().cores;
  return cpu::largest_team(requested);
}

void set_num_threads(int n) {
  if (n < 0 || n > cpu::kMaxThreads) {
    core::fail<ValueError>("n is ", n, ", but must be from 1 to ", cpu::kMaxThreads,
                           ", or 0 for the default");
  }
  requested_threads = n;
}

void set_parallel_for(ParallelFor parallel_for) {
  auto loop = parallel_for ? std::make_shared<const ParallelFor>(std::move(parallel_for)) : nullptr;
  const std::lock_guard lock(host_loop_mutex);
  host_loop().swap(loop);
  has_host_loop = host_loop() != nullptr;
}

int cpu::worker_count(double bytes) {
  const auto each = static_cast<double>(bytes_per_worker.load(std::memory_order_relaxed));
  if (bytes < 2 * each || works_alone) return 1;
  const int most = get_num_threads();
  const bool is_own_team = !has_host_loop && each == kBytesPerWorker;
  if (most == 1 || (is_own_team && !is_team_worthwhile(bytes))) return 1;
  return static_cast<int>(std::min<double>(bytes / each, most));
}

void cpu::work_alone(bool alone) { works_alone = alone; }

void cpu::set_bytes_per_worker(std::int64_t bytes) { bytes_per_worker = bytes; }

void cpu::run_in_parallel(int workers, const std::function<void(int)>& task) {
  std::atomic<bool> has_failed{false};
  std::exception_ptr failure;
  const auto guarded = [&](int worker) {
    const bool was_alone = std::exchange(works_alone, true);
    try {
      task(worker);
    } catch (...) {
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
    works_alone = was_alone;
  };
  if (const auto loop = current_host_loop()) {
    (*loop)(workers, std::cref(guarded));
  } else {
    run_on_team(workers, get_num_threads(), std::cref(guarded));
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace argpeak
