// Reads and makes NumPy arrays through NumPy's C API, and maps NumPy's dtypes to argpeak's DType.

#include "numpy.h"

#define NPY_NO_DEPRECATED_API NPY_1_22_API_VERSION
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

#include <array>
#include <cstring>
#include <span>
#include <string_view>

#include "argpeak/errors.h"
#include "arguments.h"
#include "core/dtype.h"
#include "core/message.h"
#include "errors.h"

namespace argpeak::python {
namespace {

/// NumPy's type number for each DType, or NPY_NOTYPE for a type that is not built into NumPy.
std::array<int, core::kTypes.size()> type_numbers;

PyArrayObject* as_array(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

/// Gives a new reference to NumPy's dtype object for `dtype`. For a type that is not built into
/// NumPy, such as bfloat16, it takes the dtype object of the array `like`, which must have that
/// type.
PyArray_Descr* descriptor(DType dtype, nb::handle like) {
  const int number = type_numbers[static_cast<std::size_t>(dtype)];
  if (number != NPY_NOTYPE) return PyArray_DescrFromType(number);
  PyArray_Descr* own = PyArray_DESCR(as_array(like));
  Py_INCREF(reinterpret_cast<PyObject*>(own));
  return own;
}

}  // namespace

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
  const nb::object known = nb::module_::import_("numpy").attr("sctypeDict");
  for (std::size_t i = 0; i < type_numbers.size(); ++i) {
    const nb::object type = known.attr("get")(core::kTypes[i].name.data());
    const int number =
        type.is_none() ? NPY_NOTYPE : PyArray_DescrFromTypeObject(type.ptr())->type_num;
    type_numbers[i] = PyTypeNum_ISUSERDEF(number) ? NPY_NOTYPE : number;
  }
}

bool is_ndarray(nb::handle object) { return PyArray_Check(object.ptr()); }

bool is_plain_ndarray(nb::handle object) {
  return PyArray_CheckExact(object.ptr()) && PyArray_ISNOTSWAPPED(as_array(object)) &&
         !PyArray_ISDATETIME(as_array(object));
}

nb::object as_numpy_dtype(nb::handle value) {
  PyArray_Descr* dtype = nullptr;
  if (PyArray_DescrConverter(value.ptr(), &dtype) == 0) {
    clear_conversion_error();
    core::fail<TypeError>(shown(value), " is not a NumPy dtype");
  }
  return nb::steal(reinterpret_cast<PyObject*>(dtype));
}

DType dtype_of_numpy(const char* name, nb::handle dtype) {
  const auto* type = reinterpret_cast<const PyArray_Descr*>(dtype.ptr());
  int number = type->type_num;
  if (number == NPY_LONGLONG) number = NPY_INT64;
  if (number == NPY_ULONGLONG) number = NPY_UINT64;
  for (std::size_t i = 0; i < type_numbers.size(); ++i) {
    if (type_numbers[i] == number) return static_cast<DType>(i);
  }
  const nb::object own = nb::handle(reinterpret_cast<PyObject*>(type->typeobj)).attr("__name__");
  const std::string_view name_of_type = nb::borrow<nb::str>(own).c_str();
  for (std::size_t i = 0; i < type_numbers.size(); ++i) {
    if (type_numbers[i] == NPY_NOTYPE && name_of_type == core::kTypes[i].name)
      return static_cast<DType>(i);
  }
  core::fail_unsupported(core::message(name, " has dtype ", text_of(dtype)),
                         PyTypeNum_ISCOMPLEX(number));
}

MutableView view_of_ndarray(const char* name, nb::handle array, bool to_write) {
  PyArrayObject* object = as_array(array);
  const DType dtype = dtype_of_numpy(name, reinterpret_cast<PyObject*>(PyArray_DESCR(object)));
  if (to_write && !PyArray_ISWRITEABLE(object)) {
    core::fail<ValueError>(name, " is read-only; it must be writable");
  }
  if (!PyArray_ISNOTSWAPPED(object)) {
    core::fail<TypeError>(name, " has a swapped byte order; it must have the machine's");
  }
  const auto rank = static_cast<std::size_t>(PyArray_NDIM(object));
  return {PyArray_DATA(object), dtype, std::span(PyArray_DIMS(object), rank),
          std::span(PyArray_STRIDES(object), rank)};
}

nb::object new_ndarray(DType dtype, const Dims& shape, const Dims& strides, nb::handle like) {
  static_assert(sizeof(npy_intp) == sizeof(std::int64_t));
  return checked(PyArray_NewFromDescr(
      &PyArray_Type, descriptor(dtype, like), static_cast<int>(shape.size()),
      reinterpret_cast<const npy_intp*>(shape.data()),
      strides.empty() ? nullptr : reinterpret_cast<const npy_intp*>(strides.data()), nullptr, 0,
      nullptr));
}

nb::object ndarray_over(const Tensor& tensor, nb::handle owner, nb::handle like) {
  nb::object array = checked(PyArray_NewFromDescr(
      &PyArray_Type, descriptor(tensor.dtype(), like), static_cast<int>(tensor.rank()),
      reinterpret_cast<const npy_intp*>(tensor.shape().data()), nullptr, tensor.data(),
      NPY_ARRAY_CARRAY, nullptr));
  if (PyArray_SetBaseObject(as_array(array), owner.inc_ref().ptr()) < 0) throw nb::python_error();
  return array;
}

nb::object new_scalar(DType dtype, void* value, nb::handle like) {
  // Most scalar results are indices, and filling in the object directly is quicker than
  // PyArray_Scalar.
  if (dtype == DType::int64) {
    nb::object scalar = checked(PyType_GenericAlloc(&PyInt64ArrType_Type, 0));
    std::memcpy(&reinterpret_cast<PyInt64ScalarObject*>(scalar.ptr())->obval, value,
                sizeof(std::int64_t));
    return scalar;
  }
  PyArray_Descr* type = descriptor(dtype, like);
  const nb::object owner = nb::steal(reinterpret_cast<PyObject*>(type));
  return checked(PyArray_Scalar(value, type, nullptr));
}

}  // namespace argpeak::python
