// Loads a GPU driver's shared library, such as libcuda.so, and looks up its functions. Loading it
// at run time, rather than linking it, lets argpeak start on machines that lack the driver.
#pragma once

#include <cstdint>
#include <string>

#include "argpeak/errors.h"
#include "core/message.h"
#include "system/system.h"

namespace argpeak::device {

/// A loaded shared library. It is never unloaded, because the GPU driver may have threads of its
/// own that are running the library's code.
class Library {
 public:
  explicit Library(system::DriverLibrary which) : name_(system::file_of(which)) {
    std::string problem;
    handle_ = system::open_library(name_, problem);
    if (handle_ == nullptr) core::fail<DeviceError>("its driver is not installed (", problem, ")");
  }

  template <typename Function>
  Function* find(const char* symbol) const {
    void* address = system::find_symbol(handle_, symbol);
    if (address == nullptr) core::fail<DeviceError>(name_, " is too old: it lacks ", symbol);
    return reinterpret_cast<Function*>(address);
  }

  /// Whether this process was forked after the library was loaded. A fork copies the driver's state
  /// but not its threads, so any call into the driver could then wait for ever.
  bool is_inherited() const { return system::process_id() != process_; }
  void require_own_process() const {
    if (is_inherited()) {
      core::fail<DeviceError>(name_,
                              " was loaded before this process forked; start processes with spawn");
    }
  }

 private:
  const char* name_;
  void* handle_;
  std::int64_t process_ = system::process_id();
};

}  // namespace argpeak::device

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ARGPEAK_QUOTE(name) #name
/// Declares a member `name`, which points to the driver's function of that name. The enclosing
/// class must have a Library called `file`, in which the function is looked up. A driver's header
/// may define the name as a macro, as CUDA's turns cuMemAlloc into cuMemAlloc_v2. The name is
/// expanded before it is quoted, so the versioned symbol is the one that is found.
#define ARGPEAK_IMPORT(name) \
  decltype(&::name) name = file.find<decltype(::name)>(ARGPEAK_QUOTE(name))
// NOLINTEND(bugprone-macro-parentheses)
