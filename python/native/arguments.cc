#include "arguments.h"

#include <string>

#include "argpeak/errors.h"
#include "core/message.h"
#include "dlpack.h"
#include "numpy.h"

namespace argpeak::python {

MutableView view_of(const char* name, nb::handle array, bool to_write) {
  if (is_ndarray(array)) return view_of_ndarray(name, array, to_write);
  if (nb::isinstance<Tensor>(array)) return nb::cast<const Tensor&>(array);
  if (!nb::isinstance<nb::tuple>(array)) return view_of_capsule(name, array, to_write, {});
  return view_of_capsule(name, array[0], to_write, nb::cast<const Queue&>(array[1]));
}

std::optional<std::int64_t> as_integer(nb::handle value) {
  if (PyBool_Check(value.ptr()) || PyIndex_Check(value.ptr()) == 0) return std::nullopt;
  const std::int64_t integer = PyLong_AsLongLong(value.ptr());
  if (integer != -1 || PyErr_Occurred() == nullptr) return integer;
  PyErr_Clear();
  return std::nullopt;
}

std::optional<nb::tuple> as_tuple(nb::handle value) {
  if (PySequence_Check(value.ptr()) == 0 || PyUnicode_Check(value.ptr())) return std::nullopt;
  if (PyObject* tuple = PySequence_Tuple(value.ptr())) return nb::steal<nb::tuple>(tuple);
  PyErr_Clear();
  return std::nullopt;
}

std::optional<Dims> as_integers(nb::handle value) {
  const auto entries = as_tuple(value);
  if (!entries) return std::nullopt;
  Dims integers;
  for (const nb::handle entry : *entries) {
    const auto integer = as_integer(entry);
    if (!integer) return std::nullopt;
    integers.push_back(*integer);
  }
  return integers;
}

std::size_t place_among(const char* argument, nb::handle value,
                        std::initializer_list<const char*> names) {
  std::size_t place = 0;
  for (const char* name : names) {
    if (PyUnicode_Check(value.ptr()) && PyUnicode_CompareWithASCIIString(value.ptr(), name) == 0) {
      return place;
    }
    ++place;
  }
  std::string allowed;
  for (const char* name : names) {
    const char* separator = --place == 0 ? " or '" : ", '";
    allowed += core::message(allowed.empty() ? "'" : separator, name, "'");
  }
  core::fail<ValueError>(argument, " must be ", allowed, ", not ", nb::repr(value).c_str());
}

Axes axes_of(nb::handle axis) {
  if (axis.is_none()) return Axes::all();
  if (const auto single = as_integer(axis)) return *single;
  if (const auto listed = as_integers(axis)) return *listed;
  core::fail<AxisError>("axis must be None, an integer within x's rank or a tuple of them, not ",
                        nb::repr(axis).c_str());
}

PerAxis per_axis(const char* argument, nb::handle value) {
  if (const auto all = as_integer(value)) return *all;
  if (const auto listed = as_integers(value); listed && !listed->empty()) return *listed;
  core::fail<ValueError>(argument, " must be a 64-bit integer, or one for each spatial axis, not ",
                         nb::repr(value).c_str());
}

Layout layout_of(nb::handle layout) {
  return choice<Layout>("layout", layout, {"channels_first", "channels_last"});
}

Ties ties_of(nb::handle ties) { return choice<Ties>("ties", ties, {"first", "last"}); }

std::optional<Device> device_of(nb::handle device) {
  if (device.is_none()) return std::nullopt;
  return Device(nb::str(device).c_str());
}

std::optional<DType> index_dtype_of(nb::handle dtype) {
  if (dtype.is_none()) return std::nullopt;
  return dtype_of_numpy("index_dtype", dtype);
}

}  // namespace argpeak::python
