// Process-wide settings of the CPU back end. None of them changes a result, and all may be called
// while other threads run operations.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "argpeak/export.h"

namespace argpeak {

/// Those of "avx512", "avx2", "sse4", "neon" and "scalar" that this machine runs, best first.
ARGPEAK_API std::vector<std::string_view> instruction_sets();

/// The one in use: the best, unless set_instruction_set() or ARGPEAK_INSTRUCTION_SET chose another.
ARGPEAK_API std::string_view get_instruction_set();
ARGPEAK_API void set_instruction_set(std::string_view name);

/// The most threads that one call uses. The default, which set_num_threads(0) restores, is
/// OpenMP's limit, or the number of cores under a host's parallel-for.
ARGPEAK_API int get_num_threads();
ARGPEAK_API void set_num_threads(int n);

/// Must call task(i) once for each i in [0, count), on any threads, and return when all have
/// ended. Tasks neither throw nor wait for each other.
using ParallelFor = std::function<void(int count, const std::function<void(int)>& task)>;

/// Runs argpeak's tasks on the host's threads. An empty function restores OpenMP.
ARGPEAK_API void set_parallel_for(ParallelFor parallel_for);

}  // namespace argpeak
