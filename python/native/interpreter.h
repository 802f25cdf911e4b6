// Runs work with the GIL released, and keeps such work from crashing the process when the
// interpreter exits.
#pragma once

#include <nanobind/nanobind.h>

#include <cfenv>
#include <exception>
#include <functional>
#include <optional>
#include <utility>

namespace argpeak::python {

/// Calls on fewer elements than this keep the GIL, because releasing and taking it again would take
/// about as long as the work.
inline constexpr std::int64_t kElementsWorthTheGil = 2048;

/// Sets the default floating-point environment while it exists. If the caller has turned on
/// flush-to-zero, converting a subnormal number to a wider float would otherwise give 0.
class KeepingSubnormals {
 public:
  KeepingSubnormals() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~KeepingSubnormals() { std::fesetenv(&callers_); }
  KeepingSubnormals(const KeepingSubnormals&) = delete;
  KeepingSubnormals& operator=(const KeepingSubnormals&) = delete;

 private:
  std::fenv_t callers_;
};

[[noreturn]] void sleep_for_ever();

/// Calls `function`, which may ask for the GIL. Before Python 3.14, an exiting interpreter ends a
/// daemon thread that does so by unwinding its stack, and that aborts the process if it passes
/// through C++ frames. This catches the unwinding and puts the thread to sleep instead.
template <typename Function>
auto surviving_exit(const Function& function) {
  try {
    return function();
  } catch (...) {
    if (std::current_exception() == nullptr) sleep_for_ever();
    throw;
  }
}

/// Calls `work` with the GIL released. Set `uses_driver` if it may call a GPU driver. The process
/// then waits for the work before it exits, because the driver's own exit handlers would crash it.
void run_without_gil(bool uses_driver, const std::function<void()>& work);

template <typename Work>
auto without_gil(bool uses_driver, const Work& work) {
  std::optional<decltype(work())> result;
  run_without_gil(uses_driver, [&] { result.emplace(work()); });
  return *std::move(result);  // NOLINT(bugprone-unchecked-optional-access)
}

void register_exit_handler();

}  // namespace argpeak::python
