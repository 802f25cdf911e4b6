// Hides the differences between operating systems and compilers: loading shared libraries,
// allocating memory, forks and threads. The only other files that deal with such differences are
// float_unit.h and the public headers argpeak/export.h and argpeak/number.h.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace argpeak::system {

__extension__ using Wide = __int128;

enum class DriverLibrary : std::uint8_t { opencl, cuda, egl };

const char* file_of(DriverLibrary library);
/// Loads a shared library. If that fails, it returns null and puts the reason in `problem`.
void* open_library(const char* file, std::string& problem);
void* find_symbol(void* library, const char* name);

/// Allocates uninitialised bytes that start on a cache line. On Linux a large block asks for huge
/// pages, which are much quicker to write for the first time, and to free.
std::shared_ptr<void> allocate_block(std::size_t bytes);

std::int64_t process_id();
/// Whether this process was made by a fork without an exec. On Linux that includes a fork from
/// before this library was loaded.
bool is_forked_child();
/// Registers `handler` to be called in the child process after any later fork.
void call_after_fork(void (*handler)());

/// Returns how many more threads the process can start, up to `wanted`. On Linux it finds out by
/// starting threads with stacks of `stack_bytes` and joining them again, where 0 means the default
/// size. Elsewhere it returns `wanted`.
int startable_threads(int wanted, std::size_t stack_bytes);

/// One thread's CPU clock, which advances only while that thread runs. Any thread may read it.
class ThreadClock {
 public:
  /// Returns the calling thread's clock. Returns nothing on systems other than Linux, whose clocks
  /// are not fine enough for is_moving().
  static std::optional<ThreadClock> of_this_thread();
  bool is_alive() const;
  /// Whether the thread is on a core at this moment, which shows in its clock advancing between two
  /// readings. Returns nothing if the thread has ended.
  std::optional<bool> is_moving() const;

 private:
  explicit ThreadClock(int id) : id_(id) {}

  [[maybe_unused]] int id_;
};

/// Describes the threads that argpeak uses when it is built without OpenMP. On Apple's systems they
/// are the system's thread pool, and in WebAssembly there is only the calling thread. Elsewhere,
/// threads are started anew for each job.
struct OwnThreads {
  const char* name;
  /// A job should use these threads only if it reads at least this many bytes. A smaller job would
  /// be over before they had started.
  double least_bytes;
  int cores;
  /// Calls task(i) for each i in [0, count), side by side. Tasks must not throw.
  void (*run)(int count, const std::function<void(int)>& task);
};

const OwnThreads& own_threads();

}  // namespace argpeak::system
