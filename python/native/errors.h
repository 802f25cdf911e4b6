// Translates errors between C++ and Python.
#pragma once

#include <nanobind/nanobind.h>

#include <exception>

namespace argpeak::python {

/// Sets Python's current error from a C++ exception, which must derive from std::exception.
void raise_in_python(const std::exception_ptr& exception);

/// Call this after a failed attempt to convert a value. It clears Python's pending error if that
/// only says that the value was unsuitable, as a TypeError does. Any other error, such as
/// KeyboardInterrupt or MemoryError, is thrown as a C++ exception.
void clear_conversion_error();

/// Takes ownership of the new reference that a function of Python's C API returned. If that is
/// null, it throws the pending Python error.
inline nanobind::object checked(PyObject* result) {
  if (result == nullptr) throw nanobind::python_error();
  return nanobind::steal(result);
}

}  // namespace argpeak::python
