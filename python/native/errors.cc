// Turns C++ exceptions into Python exceptions, and clears the Python errors that only mean that an
// argument could not be converted.

#include "errors.h"

#include <new>
#include <stdexcept>

#include "argpeak/errors.h"
#include "arguments.h"

namespace argpeak::python {

void clear_conversion_error() {
  // These errors all mean that a value could not be converted. RuntimeError is listed because
  // PyTorch raises it where NumPy raises ValueError. SyntaxError is listed because NumPy parses
  // some dtype strings as Python code.
  for (PyObject* type : {PyExc_TypeError, PyExc_ValueError, PyExc_OverflowError, PyExc_BufferError,
                         PyExc_RuntimeError, PyExc_SyntaxError}) {
    if (PyErr_ExceptionMatches(type) != 0) PyErr_Clear();
  }
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
}

void raise_in_python(const std::exception_ptr& exception) {
  // A message may quote an environment variable, and so may not be valid UTF-8. PyErr_Format
  // accepts such text, whereas PyErr_SetString does not.
  const auto raise = [](PyObject* type, const std::exception& error) {
    PyErr_Format(type, "%s", error.what());
  };
  try {
    std::rethrow_exception(exception);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const TypeError& error) {
    raise(PyExc_TypeError, error);
  } catch (const AxisError& error) {
    raise(classes().axis_error.ptr(), error);
  } catch (const std::invalid_argument& error) {
    raise(PyExc_ValueError, error);
  } catch (const DeviceMemoryError& error) {
    raise(PyExc_MemoryError, error);
  } catch (const std::bad_alloc& error) {
    raise(PyExc_MemoryError, error);
  } catch (const std::length_error& error) {
    raise(PyExc_MemoryError, error);
  } catch (const std::exception& error) {
    raise(PyExc_RuntimeError, error);
  }
}

}  // namespace argpeak::python
