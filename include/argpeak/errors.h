// What a refused call throws. Python raises its own types, with the same text.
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

/// A device that is absent, lacks the operation or has failed.
class ARGPEAK_API DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A device has too little memory. Python raises MemoryError.
class ARGPEAK_API DeviceMemoryError : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

}  // namespace argpeak
