#include "cpu/team.h"

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>
#include <exception>
#include <fstream>
#include <mutex>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "cpu/ledger.h"

namespace argpeak::cpu {
namespace {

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

/// OpenMP ends the process if it cannot start a thread, so up to `wanted` are tried out first.
int startable_threads(int wanted) {
  // What OpenMP and the new threads allocate beside their stacks.
  constexpr std::size_t kMargin = std::size_t{2} << 20;
  std::vector<pthread_t> threads(wanted);
  void* margin = mmap(nullptr, kMargin, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (margin == MAP_FAILED) return 0;
  std::mutex gate;
  const auto pass = [](void* mutex) -> void* {
    const std::lock_guard lock(*static_cast<std::mutex*>(mutex));
    return nullptr;
  };
  int started = 0;
  gate.lock();
  while (started < wanted && pthread_create(&threads[started], nullptr, pass, &gate) == 0)
    ++started;
  gate.unlock();
  for (int i = 0; i < started; ++i) pthread_join(threads[i], nullptr);
  munmap(margin, kMargin);
  return started;
}

/// A thread's first throw allocates its exception state, and the process ends if that fails.
void prepare_to_throw() {
  [[maybe_unused]] const volatile int in_flight = std::uncaught_exceptions();
}

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// OpenMP keeps a team for each calling thread, which other libraries share.
struct Team {
  /// A thread's own clock moves only while it runs.
  std::optional<bool> is_spinning() {
    timespec before{};
    timespec after{};
    if (!member_clock || clock_gettime(*member_clock, &before) != 0 ||
        clock_gettime(*member_clock, &after) != 0) {
      member_clock.reset();
      return std::nullopt;
    }
    return before.tv_nsec != after.tv_nsec;
  }

  int size = 1;
  std::optional<clockid_t> member_clock;
  Ledger ledger;
};

thread_local Team callers_team;

}  // namespace

bool is_team_worthwhile(double bytes) {
  Team& team = callers_team;
  return team.ledger.allows_threads(bytes, seconds_now(), [&] { return team.is_spinning(); });
}

int largest_team(int requested) {
  if (is_forked_child) return 1;
  return requested != 0 ? requested : omp_get_max_threads();
}

void run_on_team(int count, int limit, const std::function<void(int)>& task) {
  // GCC's OpenMP ends the threads that a smaller team leaves out, so a team shrinks only with the
  // limit.
  Team& team = callers_team;
  const int missing = omp_in_parallel() != 0 ? 0 : std::min(count, limit) - team.size;
  team.size = missing > 0 ? team.size + startable_threads(missing) : std::min(team.size, limit);
  Team* const stranger = team.member_clock ? nullptr : &team;
  // The others touch nothing here that they need not: each cache line costs them 0.1 µs.
  thread_local double own_seconds = 0;
  const double start = seconds_now();
#pragma omp parallel num_threads(team.size) firstprivate(missing, count, stranger)
  {
    prepare_to_throw();
    if (missing > 0) {
#pragma omp barrier
    }
    const int member = omp_get_thread_num();
    if (clockid_t clock{};
        stranger != nullptr && member == 1 && pthread_getcpuclockid(pthread_self(), &clock) == 0)
      stranger->member_clock = clock;
    const double begin = member == 0 ? seconds_now() : 0;
    for (int i = member; i < count; i += omp_get_num_threads()) task(i);
    if (member == 0) own_seconds = seconds_now() - begin;
  }
  const double end = seconds_now();
  // Starting threads is paid for once.
  team.ledger.record(own_seconds * (std::min(count, team.size) - 1),
                     missing > 0 ? 0 : end - start - own_seconds, end);
}

}  // namespace argpeak::cpu

#else

int argpeak::cpu::largest_team(int /*requested*/) { return 1; }
bool argpeak::cpu::is_team_worthwhile(double /*bytes*/) { return false; }

void argpeak::cpu::run_on_team(int count, int /*limit*/, const std::function<void(int)>& task) {
  for (int i = 0; i < count; ++i) task(i);
}

#endif
