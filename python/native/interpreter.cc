// Runs work with the GIL released, and makes the process wait at exit for any work that is still in
// a GPU driver. The driver's own exit handlers would otherwise crash that work.

#include "interpreter.h"

#include <atomic>
#include <chrono>
#include <thread>

#include "api/devices.h"
#include "system/system.h"

namespace argpeak::python {
namespace {

std::atomic<int> calls_in_drivers{0};

/// Waits at exit for all work in GPU drivers. Python calls this at the very end of its shutdown,
/// when no thread can get the GIL to start another call.
void wait_for_drivers() {
  while (calls_in_drivers != 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  api::wait_for_default_queues();
}

}  // namespace

void sleep_for_ever() {
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

void run_without_gil(bool uses_driver, const std::function<void()>& work) {
  if (uses_driver) ++calls_in_drivers;
  std::exception_ptr failure;
  PyThreadState* state = PyEval_SaveThread();
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  if (uses_driver) --calls_in_drivers;
  surviving_exit([&] { PyEval_RestoreThread(state); });
  if (failure) std::rethrow_exception(failure);
}

void register_exit_handler() {
  Py_AtExit(wait_for_drivers);
  system::call_after_fork([] { calls_in_drivers = 0; });
  // A daemon thread that is stopped at exit never frees its arrays, and nanobind would report them
  // as leaks.
  nanobind::set_leak_warnings(false);
}

}  // namespace argpeak::python
