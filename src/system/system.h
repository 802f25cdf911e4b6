// All that differs between operating systems and compilers, with float_unit.h and the public
// argpeak/export.h and argpeak/number.h.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace argpeak::system {

__extension__ using Wide = __int128;

enum class DriverLibrary : std::uint8_t { opencl, cuda, egl };

const char* file_of(DriverLibrary library);
/// Null, with the reason in `problem`, if it cannot be loaded.
void* open_library(const char* file, std::string& problem);
void* find_symbol(void* library, const char* name);

/// Asks for huge pages where the system gives them only on request. They are much quicker to
/// write for the first time, and to free.
void prefer_huge_pages(void* start, std::size_t bytes);

std::int64_t process_id();
/// Whether this process came from a fork with no exec, even before this library was loaded.
bool is_forked_child();
/// For the child of any later fork.
void call_after_fork(void (*handler)());

/// How many of `wanted` more threads the process has room for. A stack of 0 is the default.
int startable_threads(int wanted, std::size_t stack_bytes);

/// The time that one thread has run for, which any thread may read.
class ThreadClock {
 public:
  /// Empty where the system has none that is fine enough.
  static std::optional<ThreadClock> of_this_thread();
  bool is_alive() const;
  /// Empty once its thread has ended.
  std::optional<bool> is_moving() const;

 private:
  explicit ThreadClock(int id) : id_(id) {}

  [[maybe_unused]] int id_;
};

/// Threads for a build without OpenMP: the system's pool, or else new ones for each job.
struct OwnThreads {
  const char* name;
  /// A job that touches fewer bytes is over before they have started.
  double least_bytes;
  int cores;
  /// Calls task(i) for each i in [0, count), side by side. Tasks must not throw.
  void (*run)(int count, const std::function<void(int)>& task);
};

const OwnThreads& own_threads();

}  // namespace argpeak::system
