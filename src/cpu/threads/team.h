// The team of threads that runs a call's tasks. They are OpenMP's or, in a build without OpenMP,
// the operating system's.
#pragma once

#include <functional>

namespace argpeak::cpu {

inline constexpr int kMaxThreads = 1024;

const char* name_of_team();

/// Returns the most threads that a call may use. `requested` is the user's setting, or 0 for the
/// default.
int largest_team(int requested);

/// Tells whether a job that reads `bytes` is likely to finish sooner on the team than on the
/// calling thread alone. With OpenMP, the answer also depends on whether the threads are awake at
/// the moment: see cpu/threads/policy.h.
bool is_team_worthwhile(double bytes);

/// Calls task(i) for each i in [0, count), on at most `limit` threads: fewer if the system has no
/// room for them. Tasks must not throw.
void run_on_team(int count, int limit, const std::function<void(int)>& task);

}  // namespace argpeak::cpu
