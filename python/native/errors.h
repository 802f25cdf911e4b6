// C++'s exceptions as Python's, and the other way.
#pragma once

#include <nanobind/nanobind.h>

#include <exception>

namespace argpeak::python {

/// Sets Python's error. The exception is a std::exception.
void raise_in_python(const std::exception_ptr& exception);

/// Clears Python's error if it only says that a value is of the wrong kind. Any other, such as a
/// KeyboardInterrupt or a MemoryError, is thrown on.
void clear_conversion_error();

/// For the new reference that a function of Python's C API gives.
inline nanobind::object checked(PyObject* result) {
  if (result == nullptr) throw nanobind::python_error();
  return nanobind::steal(result);
}

}  // namespace argpeak::python
