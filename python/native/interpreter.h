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

/// Calls `function`, which may acquire the GIL, in a way that is safe while Python shuts down.
/// Before Python 3.14, a daemon thread that asks for the GIL during shutdown is ended by a forced
/// unwinding of its stack, which can abort the process when it passes through C++ frames. That
/// unwinding is not a C++ exception, so current_exception() is null for it. In that case the thread
/// sleeps until the process ends.
template <typename Function>
auto surviving_exit(const Function& function) {
  try {
    return function();
  } catch (...) {
    if (std::current_exception() == nullptr) sleep_for_ever();
    throw;
  }
}

/// Calls `work` with the GIL released. Set `uses_driver` if the work may call a GPU driver. The
/// process then delays its exit until the work has ended, because the driver would crash if its
/// exit handlers ran during the call.
void run_without_gil(bool uses_driver, const std::function<void()>& work);

template <typename Work>
auto without_gil(bool uses_driver, const Work& work) {
  std::optional<decltype(work())> result;
  run_without_gil(uses_driver, [&] { result.emplace(work()); });
  return *std::move(result);  // NOLINT(bugprone-unchecked-optional-access)
}

void register_exit_handler();

}  // namespace argpeak::python
