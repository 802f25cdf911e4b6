#include "numpy.h"

#define NPY_NO_DEPRECATED_API NPY_1_22_API_VERSION
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <string_view>

#include "api/run.h"
#include "argpeak/errors.h"
#include "arguments.h"
#include "core/dtype.h"
#include "core/message.h"
#include "interpreter.h"

namespace argpeak::python {
namespace {

/// NumPy's number for each type that it has itself, or else NPY_NOTYPE.
std::array<int, core::kTypes.size()> type_numbers;

PyArrayObject* as_array(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

/// A new reference.
PyArray_Descr* descriptor(DType dtype, nb::handle like) {
  const int number = type_numbers[static_cast<std::size_t>(dtype)];
  if (number != NPY_NOTYPE) return PyArray_DescrFromType(number);
  PyArray_Descr* own = PyArray_DESCR(as_array(like));
  Py_INCREF(reinterpret_cast<PyObject*>(own));
  return own;
}

nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

bool is_row_of_bools(PyArrayObject* array, int highest_rank, npy_intp length) {
  const int rank = PyArray_NDIM(array);
  return PyArray_TYPE(array) == NPY_BOOL && rank > 0 && rank <= highest_rank &&
         PyArray_DIM(array, rank - 1) == length && PyArray_STRIDE(array, rank - 1) == 1 &&
         PyArray_SIZE(array) == length;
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
  return PyArray_CheckExact(object.ptr()) && PyArray_ISNOTSWAPPED(as_array(object));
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

nb::object reduce_if_one_run(nb::handle array, std::optional<std::int64_t> axis, nb::handle where,
                             Order order, bool gives_index) {
  PyArrayObject* object = as_array(array);
  const int last = PyArray_NDIM(object) - 1;
  if (last < 0 || (axis && axis != -1 && axis != last)) return {};
  npy_intp* shape = PyArray_DIMS(object);
  if (std::any_of(shape, shape + last, [](npy_intp length) { return length != 1; })) return {};
  if (!where.is_none() && !is_row_of_bools(as_array(where), last + 1, shape[last])) return {};
  const DType dtype = dtype_of_numpy("x", reinterpret_cast<PyObject*>(PyArray_DESCR(object)));
  const api::Run run{PyArray_DATA(object), dtype, shape[last], PyArray_STRIDE(object, last),
                     where.is_none() ? nullptr : PyArray_DATA(as_array(where))};
  if (!api::suits_reduce_run(run, gives_index)) return {};
  std::int64_t result = 0;
  const auto reduce = [&] { result = api::reduce_run(run, order, gives_index); };
  // One run is read in a few microseconds, and cold the GIL's hand-over takes as long.
  constexpr npy_intp kLongestRunWithGil = 65536;
  shape[last] <= kLongestRunWithGil ? reduce() : run_without_gil(false, std::cref(reduce));
  if (run.where != nullptr && result < 0) return {};
  const DType result_dtype = gives_index ? DType::int64 : core::value_dtype(dtype, order);
  if (!axis || last == 0) return new_scalar(result_dtype, &result, array);
  Dims ones;
  while (std::ssize(ones) < last) ones.push_back(1);
  nb::object single = new_ndarray(result_dtype, ones, {}, array);
  std::memcpy(PyArray_DATA(as_array(single)), &result, size_of(result_dtype));
  return single;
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
  if (dtype == DType::int64) {  // Indices: quicker than the general way.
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
