// The functions that the JavaScript package offers.
#pragma once

#include <span>
#include <string>

#include "results.h"

namespace argpeak::web {

struct Operation {
  /// As JavaScript spells it.
  const char* name;
  /// Returns its arguments as a JSON array.
  std::string (*describe)();
  void (*perform)(const double* request, Results& results);
};

std::span<const Operation> operations();

/// The answer of an operation that gives text, or the message of the last error.
inline std::string text;

}  // namespace argpeak::web
