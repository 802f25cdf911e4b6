// What a refused call throws. Python raises its own types of the same names, with the same text.
#pragma once

#include <stdexcept>

#include "argpeak/export.h"

namespace argpeak {

/// An element type that the argument may not have.
class ARGPEAK_API TypeError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// Any other bad argument.
class ARGPEAK_API ValueError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// An axis that the tensor does not have.
class ARGPEAK_API AxisError : public ValueError {
 public:
  using ValueError::ValueError;
};

}  // namespace argpeak
