// A driver's shared library, loaded at run time so that argpeak starts on machines without it.
#pragma once

#include <cstdint>
#include <string>

#include "argpeak/errors.h"
#include "core/message.h"
#include "system/system.h"

namespace argpeak::device {

/// The library is never unloaded, because a driver may have threads of its own running in it.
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
  /// but not its threads, so any call to it could then wait for ever.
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
/// Declares a member that points to the function `name` in the Library called `file`. If the
/// driver's header defines the name as a macro for a versioned symbol, that symbol is the one
/// looked up.
#define ARGPEAK_IMPORT(name) \
  decltype(&::name) name = file.find<decltype(::name)>(ARGPEAK_QUOTE(name))
// NOLINTEND(bugprone-macro-parentheses)
