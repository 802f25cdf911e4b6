// The exceptions that argpeak throws for a bad argument or a failing device. The Python package
// turns each into a Python exception with the same message.
#pragma once

#include <stdexcept>

#include "argpeak/export.h"

namespace argpeak {

/// Thrown when an argument has an element type that the operation does not accept.
class ARGPEAK_API TypeError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// Thrown when an argument is bad for any reason other than its element type.
class ARGPEAK_API ValueError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// Thrown when an argument names an axis that the tensor does not have.
class ARGPEAK_API AxisError : public ValueError {
 public:
  using ValueError::ValueError;
};

/// Thrown when a device is absent, lacks the operation or has failed.
class ARGPEAK_API DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Thrown when a device has too little memory. In Python this becomes MemoryError.
class ARGPEAK_API DeviceMemoryError : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

}  // namespace argpeak
