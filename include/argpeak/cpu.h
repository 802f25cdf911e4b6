// Process-wide settings for the operations that run on the CPU: which SIMD instruction set they
// use, and which threads. No setting changes a result, and every function here may be called while
// other threads run operations.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "argpeak/export.h"

namespace argpeak {

/// Lists the instruction sets that this machine can run, best first. They are among "avx512",
/// "avx2", "sse4", "neon" and "scalar".
ARGPEAK_API std::vector<std::string_view> instruction_sets();

/// These get and set the instruction set in use. It is the best one, unless set_instruction_set()
/// or the environment variable ARGPEAK_INSTRUCTION_SET has chosen another.
ARGPEAK_API std::string_view get_instruction_set();
ARGPEAK_API void set_instruction_set(std::string_view name);

/// These get and set the most threads that one call may use. set_num_threads(0) restores the
/// default, which is OpenMP's limit or, after set_parallel_for(), the number of cores.
ARGPEAK_API int get_num_threads();
ARGPEAK_API void set_num_threads(int n);

/// A function through which argpeak can use your application's thread pool. It must call task(i)
/// once for each i from 0 to count - 1, on any threads, and return when all have ended. Tasks
/// neither throw nor wait for each other.
using ParallelFor = std::function<void(int count, const std::function<void(int)>& task)>;

/// Runs argpeak's tasks on your application's threads. An empty function restores OpenMP.
ARGPEAK_API void set_parallel_for(ParallelFor parallel_for);

}  // namespace argpeak
