// A driver's shared library, loaded at run time so that argpeak starts on machines without it.
#pragma once

#include <cstdint>
#include <string>

#include "argpeak/errors.h"
#include "core/message.h"
#include "system/system.h"

namespace argpeak::device {

/// Never unloaded: drivers keep threads of their own.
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

  /// A fork copies the driver's state but not its threads, so any call could wait for ever.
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
/// A member for a function of the Library `file`. A name that the driver's header maps to a
/// versioned symbol is mapped here too.
#define ARGPEAK_IMPORT(name) \
  decltype(&::name) name = file.find<decltype(::name)>(ARGPEAK_QUOTE(name))
// NOLINTEND(bugprone-macro-parentheses)
