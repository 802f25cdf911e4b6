#include "cpu/threads.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "argpeak/cpu.h"
#include "argpeak/errors.h"
#include "core/message.h"

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>

#include <fstream>
#include <sstream>
#include <string>
#endif

namespace argpeak {
namespace {

constexpr int kMaxThreads = 1024;

std::atomic<int> requested_threads{0};
std::atomic<std::int64_t> bytes_per_worker{cpu::kBytesPerWorker};
thread_local bool works_alone = false;

// Without a host's loop no call takes the lock, so a fork cannot catch it held.
std::atomic<bool> has_host_loop{false};
std::mutex host_loop_mutex;
std::shared_ptr<const ParallelFor> host_loop;

std::shared_ptr<const ParallelFor> current_host_loop() {
  if (!has_host_loop) return nullptr;
  const std::lock_guard lock(host_loop_mutex);
  return host_loop;
}

#ifdef _OPENMP
/// Catches a fork from before this library was loaded, by Linux's PF_FORKNOEXEC flag.
bool started_by_fork() {
  constexpr unsigned kForkedWithoutExec = 0x40;
  constexpr int kFieldsBeforeFlags = 6;
  std::string line;
  std::getline(std::ifstream("/proc/self/stat"), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string skipped;
  for (int i = 0; i < kFieldsBeforeFlags; ++i) fields >> skipped;
  unsigned flags = 0;
  fields >> flags;
  return (flags & kForkedWithoutExec) != 0;
}

// A forked child inherits OpenMP's pool but not its threads, and would wait for them for ever.
std::atomic<bool> is_forked_child{started_by_fork()};
[[maybe_unused]] const int fork_handler =
    pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
#endif

}  // namespace

int get_num_threads() {
  const int requested = requested_threads;
  if (has_host_loop) {
    static const int cores = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
    return requested != 0 ? requested : cores;
  }
#ifdef _OPENMP
  if (!is_forked_child) return requested != 0 ? requested : omp_get_max_threads();
#endif
  return 1;
}

void set_num_threads(int n) {
  if (n < 0 || n > kMaxThreads) {
    core::fail<ValueError>("n is ", n, ", but must be from 1 to ", kMaxThreads,
                           ", or 0 for the default");
  }
  requested_threads = n;
}

void set_parallel_for(ParallelFor parallel_for) {
  auto loop = parallel_for ? std::make_shared<const ParallelFor>(std::move(parallel_for)) : nullptr;
  const std::lock_guard lock(host_loop_mutex);
  host_loop.swap(loop);
  has_host_loop = host_loop != nullptr;
}

int cpu::worker_count(double bytes) {
  const auto each = static_cast<double>(bytes_per_worker.load(std::memory_order_relaxed));
  if (bytes < 2 * each || works_alone) return 1;
  return static_cast<int>(std::min<double>(bytes / each, get_num_threads()));
}

void cpu::work_alone(bool alone) { works_alone = alone; }

void cpu::set_bytes_per_worker(std::int64_t bytes) { bytes_per_worker = bytes; }

void cpu::run_in_parallel(int workers, const std::function<void(int)>& task) {
  if (const auto loop = current_host_loop()) {
    (*loop)(workers, task);
    return;
  }
#ifdef _OPENMP
#pragma omp parallel for num_threads(workers) schedule(static, 1)
#endif
  for (int worker = 0; worker < workers; ++worker) task(worker);
}

}  // namespace argpeak
