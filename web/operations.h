// The table of operations, such as max and topk, that the WebAssembly module offers to the
// JavaScript package. JavaScript selects an operation by its position in the table.
#pragma once

#include <span>
#include <string>

#include "results.h"

namespace argpeak::web {

struct Operation {
  /// The function's name in JavaScript, such as "maxPool".
  const char* name;
  /// Returns a JSON array that describes the operation's arguments: see describer.h.
  std::string (*describe)();
  void (*perform)(const double* request, Results& results);
};

std::span<const Operation> operations();

/// The string that JavaScript reads after a call: the message if the call failed, or the answer of
/// an operation that returns text, such as the list of devices.
inline std::string text;

}  // namespace argpeak::web
