// Work outside the GIL, and what becomes of it when the interpreter exits.
#pragma once

#include <nanobind/nanobind.h>

#include <cfenv>
#include <exception>
#include <functional>
#include <optional>
#include <utility>

namespace argpeak::python {

/// Below this, handing the GIL over and back takes about as long as the work.
inline constexpr std::int64_t kElementsWorthTheGil = 2048;

/// Under flush-to-zero, converting a subnormal to a wider float would lose it.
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

/// Before 3.14, an exiting CPython ends a daemon thread that asks for the GIL by unwinding its
/// stack, and C++ frames make that an abort. Such a thread stops here instead.
template <typename Function>
auto surviving_exit(const Function& function) {
  try {
    return function();
  } catch (...) {
    if (std::current_exception() == nullptr) sleep_for_ever();
    throw;
  }
}

/// The process does not exit during work that `uses_driver`, whose own exit handlers would crash
/// it.
void run_without_gil(bool uses_driver, const std::function<void()>& work);

template <typename Work>
auto without_gil(bool uses_driver, const Work& work) {
  std::optional<decltype(work())> result;
  run_without_gil(uses_driver, [&] { result.emplace(work()); });
  return *std::move(result);  // NOLINT(bugprone-unchecked-optional-access)
}

void register_exit_handler();

}  // namespace argpeak::python
