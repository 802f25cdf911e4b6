// Runs a call's tasks on a "team" of threads, whose "members" include the calling thread. The first
// half of the file uses OpenMP's threads. The second half, for builds without OpenMP, uses the
// system's.
//
// OpenMP ends the process if it cannot start a thread. So this file keeps track of how many threads
// OpenMP has started for each caller, and checks that the system has room before asking for more.
#include "cpu/threads/team.h"

#include <algorithm>
#include <cstdlib>

#include "system/system.h"

#ifdef _OPENMP
#include <omp.h>

#include <cctype>
#include <chrono>
#include <exception>
#include <optional>
#include <sstream>
#include <string_view>

#include "cpu/threads/policy.h"

namespace argpeak::cpu {
namespace {

/// Makes the C++ runtime allocate this thread's exception state now. It would otherwise do so at
/// the first throw, when memory may have run out, and the process ends if that allocation fails.
void prepare_to_throw() {
  [[maybe_unused]] const volatile int in_flight = std::uncaught_exceptions();
}

/// Returns the stack size that the environment sets for OpenMP's threads, or 0 if it sets none. The
/// format is a number and an optional unit, which is KiB by default.
std::size_t stack_bytes() {
  for (const char* name : {"OMP_STACKSIZE", "GOMP_STACKSIZE", "OMP_STACKSIZE_ALL"}) {
    const char* text = std::getenv(name);
    std::size_t count = 0;
    char unit = 'K';
    if (text == nullptr || !(std::istringstream(text) >> count)) continue;
    std::istringstream(text) >> count >> unit;
    const std::size_t power = std::string_view("BKMG").find(static_cast<char>(std::toupper(unit)));
    if (power != std::string_view::npos) return count << 10 * power;
  }
  return 0;
}

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// What is known of one calling thread's team. OpenMP keeps a team for each such thread, and other
/// libraries use the same one.
struct Team {
  /// Whether the team is awake, judged by its last member's CPU clock, which advances only while
  /// that thread runs.
  std::optional<bool> is_spinning() const {
    return last_member ? last_member->is_moving() : std::nullopt;
  }

  /// Notices if the team has shrunk. When any library asks for a smaller team, GCC's OpenMP ends
  /// the threads that are left out, which include the last member. There is no telling how many
  /// others have ended too, so `size` goes back to 1.
  void forget_ended_threads() {
    if (!last_member || last_member->is_alive()) return;
    last_member.reset();
    size = 1;
  }

  /// The number of threads that are known to have started, including the caller.
  int size = 1;
  std::optional<system::ThreadClock> last_member;
  ThreadPolicy policy;
};

thread_local Team callers_team;

}  // namespace

const char* name_of_team() { return "OpenMP"; }

bool is_team_worthwhile(double bytes) {
  Team& team = callers_team;
  return team.policy.allows_threads(bytes, seconds_now(), [&] { return team.is_spinning(); });
}

int largest_team(int requested) {
  // A forked child inherits OpenMP's record of its threads but not the threads, and would wait for
  // them for ever.
  if (system::is_forked_child()) return 1;
  return requested != 0 ? requested : omp_get_max_threads();
}

void run_on_team(int count, int limit, const std::function<void(int)>& task) {
  // The whole team joins even if there are fewer tasks, because OpenMP would end the threads that a
  // smaller team left out.
  Team& team = callers_team;
  team.forget_ended_threads();
  const int missing = omp_in_parallel() != 0 ? 0 : limit - team.size;
  // OpenMP ends the process if it cannot start a thread, so the team grows only by as many as the
  // system has room for.
  team.size = missing > 0 ? team.size + system::startable_threads(missing, stack_bytes())
                          : std::min(team.size, limit);
  Team* const resized = missing != 0 ? &team : nullptr;
  // Each cache line that another thread reads from the caller's memory costs that thread about 0.1
  // µs. So the parallel region shares few variables: own_seconds is thread_local rather than on the
  // caller's stack, and `missing`, `count` and `resized` are copied in as firstprivate.
  thread_local double own_seconds = 0;
  const double start = seconds_now();
#pragma omp parallel num_threads(team.size) firstprivate(missing, count, resized)
  {
    prepare_to_throw();
    if (missing > 0) {
#pragma omp barrier
    }
    const int member = omp_get_thread_num();
    if (resized != nullptr && member > 0 && member == omp_get_num_threads() - 1)
      resized->last_member = system::ThreadClock::of_this_thread();
    const double begin = member == 0 ? seconds_now() : 0;
    for (int i = member; i < count; i += omp_get_num_threads()) task(i);
    if (member == 0) own_seconds = seconds_now() - begin;
  }
  const double end = seconds_now();
  // The saving is the time that the caller would have taken for the other members' shares. Time
  // spent starting threads does not count as lost, since that happens only once.
  team.policy.record(own_seconds * (std::min(count, team.size) - 1),
                     missing > 0 ? 0 : end - start - own_seconds, end);
}

}  // namespace argpeak::cpu

#else

namespace argpeak::cpu {

const char* name_of_team() { return system::own_threads().name; }
bool is_team_worthwhile(double bytes) { return bytes >= system::own_threads().least_bytes; }

int largest_team(int requested) {
  static const int limit = [] {
    const char* text = std::getenv("OMP_NUM_THREADS");
    const long given = text != nullptr ? std::strtol(text, nullptr, 10) : 0;
    return given > 0 ? static_cast<int>(std::min<long>(given, kMaxThreads))
                     : system::own_threads().cores;
  }();
  // The system's thread pool does not survive a fork, just as OpenMP's does not.
  if (system::is_forked_child() || system::own_threads().cores == 1) return 1;
  return requested != 0 ? requested : limit;
}

void run_on_team(int count, int limit, const std::function<void(int)>& task) {
  const int members = std::min(count, limit);
  const auto take_share = [&](int member) {
    for (int i = member; i < count; i += members) task(i);
  };
  if (members == 1) return take_share(0);
  system::own_threads().run(members, std::cref(take_share));
}

}  // namespace argpeak::cpu

#endif
