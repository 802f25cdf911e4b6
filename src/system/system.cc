// Implements system.h for each operating system: loading GPU drivers' libraries, allocating memory,
// noticing forks, and starting and watching threads.
#include "system/system.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <ctime>
#include <exception>
#include <fstream>
#include <memory>
#include <mutex>
#include <new>
#include <sstream>
#include <thread>
#include <vector>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
#endif
#ifdef __APPLE__
#include <dispatch/dispatch.h>
#endif

namespace argpeak::system {
namespace {

/// The file name of each GPU driver's shared library, in the order of the enum DriverLibrary:
/// OpenCL, CUDA and EGL.
#ifdef _WIN32
constexpr std::array kFiles{"OpenCL.dll", "nvcuda.dll", "libEGL.dll"};
#elif defined(__APPLE__)
constexpr std::array kFiles{"/System/Library/Frameworks/OpenCL.framework/OpenCL", "libcuda.dylib",
                            "libEGL.dylib"};
#elif defined(__ANDROID__)
constexpr std::array kFiles{"libOpenCL.so", "libcuda.so", "libEGL.so"};
#else
constexpr std::array kFiles{"libOpenCL.so.1", "libcuda.so.1", "libEGL.so.1"};
#endif

#ifdef __linux__
/// Detects a fork from before this library was loaded, which no fork handler could have seen. Linux
/// records it in the process's PF_FORKNOEXEC flag.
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

#else
bool started_by_fork() { return false; }
#endif

std::atomic<bool> has_forked{started_by_fork()};
[[maybe_unused]] const bool watches_forks = (call_after_fork([] { has_forked = true; }), true);

}  // namespace

const char* file_of(DriverLibrary library) { return kFiles[static_cast<std::size_t>(library)]; }
bool is_forked_child() { return has_forked; }

std::shared_ptr<void> allocate_block(std::size_t bytes) {
  constexpr std::size_t kCacheLine = 64;
#ifdef __linux__
  constexpr std::size_t kHugePage = 2 << 20;
  const std::size_t alignment = bytes >= kHugePage ? kHugePage : kCacheLine;
#else
  const std::size_t alignment = kCacheLine;
#endif
  if (bytes > PTRDIFF_MAX - alignment) throw std::bad_alloc();
  // The block comes from plain operator new, with room to spare, and is aligned by hand. glibc
  // reuses a freed block for the next plain allocation of the same size, but often not for an
  // aligned one. An aligned allocation would thus get fresh pages, whose page faults take longer
  // than a reduction.
  std::size_t room = bytes + alignment;
  void* start = ::operator new(room);
  const std::shared_ptr<void> block(start, [](void* memory) { ::operator delete(memory); });
  std::align(alignment, bytes, start, room);
#ifdef __linux__
  // Asks Linux to back the block with huge pages. The length is rounded down to whole huge pages.
  // The result is ignored, because ordinary pages work too.
  if (alignment == kHugePage) madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
  // The result points at the aligned start, but shares ownership of the whole block. `block` is
  // copied, because in Emscripten's standard library this constructor cannot move it.
  // NOLINTNEXTLINE(performance-no-automatic-move)
  return {block, start};
}

#ifdef _WIN32

void* open_library(const char* file, std::string& problem) {
  void* library = LoadLibraryExA(file, nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  if (library == nullptr) problem = std::string(file) + ": error " + std::to_string(GetLastError());
  return library;
}

void* find_symbol(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

std::int64_t process_id() { return GetCurrentProcessId(); }
void call_after_fork(void (* /*handler*/)()) {}

#else

void* open_library(const char* file, std::string& problem) {
  void* library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) problem = dlerror();
  return library;
}

void* find_symbol(void* library, const char* name) { return dlsym(library, name); }
std::int64_t process_id() { return getpid(); }

void call_after_fork([[maybe_unused]] void (*handler)()) {
#ifndef __EMSCRIPTEN__
  pthread_atfork(nullptr, nullptr, handler);
#endif
}

#endif

#ifdef __linux__

int startable_threads(int wanted, std::size_t stack_bytes) {
  // This function counts by trial: it starts threads until it has `wanted` or one fails. kMargin
  // bytes are kept mapped during the trial, so that the count leaves room for what OpenMP and its
  // threads allocate besides their stacks.
  constexpr std::size_t kMargin = std::size_t{2} << 20;
  std::vector<pthread_t> threads(wanted);
  void* margin = mmap(nullptr, kMargin, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (margin == MAP_FAILED) return 0;
  // Each trial thread blocks on this mutex until all have been started. Otherwise an early thread
  // could end and free its stack for a later one, and the count would be too high.
  std::mutex gate;
  const auto pass = [](void* mutex) -> void* {
    const std::lock_guard lock(*static_cast<std::mutex*>(mutex));
    return nullptr;
  };
  pthread_attr_t settings;
  pthread_attr_init(&settings);
  if (stack_bytes != 0) pthread_attr_setstacksize(&settings, stack_bytes);
  int started = 0;
  gate.lock();
  while (started < wanted && pthread_create(&threads[started], &settings, pass, &gate) == 0)
    ++started;
  gate.unlock();
  for (int i = 0; i < started; ++i) pthread_join(threads[i], nullptr);
  pthread_attr_destroy(&settings);
  munmap(margin, kMargin);
  return started;
}

std::optional<ThreadClock> ThreadClock::of_this_thread() {
  clockid_t clock{};
  if (pthread_getcpuclockid(pthread_self(), &clock) != 0) return std::nullopt;
  return ThreadClock(clock);
}

bool ThreadClock::is_alive() const {
  timespec now{};
  return clock_gettime(id_, &now) == 0;
}

std::optional<bool> ThreadClock::is_moving() const {
  timespec before{};
  timespec after{};
  if (clock_gettime(id_, &before) != 0 || clock_gettime(id_, &after) != 0) return std::nullopt;
  return before.tv_nsec != after.tv_nsec;
}

#else

int startable_threads(int wanted, std::size_t /*stack_bytes*/) { return wanted; }
bool ThreadClock::is_alive() const { return true; }
std::optional<ThreadClock> ThreadClock::of_this_thread() { return std::nullopt; }
std::optional<bool> ThreadClock::is_moving() const { return std::nullopt; }

#endif

const OwnThreads& own_threads() {
  using Task = std::function<void(int)>;
#ifdef __EMSCRIPTEN__
  static constexpr OwnThreads kThreads{"none", 0, 1, [](int count, const Task& task) {
                                         for (int i = 0; i < count; ++i) task(i);
                                       }};
  return kThreads;
#else
  static const int cores = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
#ifdef __APPLE__
  // A job that reads fewer bytes would end before the pool's threads had woken.
  constexpr double kLeastBytes = 2e6;
  static const OwnThreads threads{
      "Grand Central Dispatch", kLeastBytes, cores, [](int count, const Task& task) {
        dispatch_apply_f(
            count, DISPATCH_APPLY_AUTO, const_cast<Task*>(&task),
            [](void* own, std::size_t i) { (*static_cast<Task*>(own))(static_cast<int>(i)); });
      }};
#else
  // A job that reads fewer bytes would end before new threads had started.
  constexpr double kLeastBytes = 8e6;
  static const OwnThreads threads{
      "std::thread", kLeastBytes, cores, [](int count, const Task& task) {
        std::vector<std::thread> others;
        for (int i = 1; i < count; ++i) {
          try {
            others.emplace_back(std::cref(task), i);
          } catch (const std::exception&) {  // No new thread can start, so this one runs the task.
            task(i);
          }
        }
        task(0);
        for (std::thread& other : others) other.join();
      }};
#endif
  return threads;
#endif
}

}  // namespace argpeak::system
