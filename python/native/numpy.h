// Reads and makes NumPy arrays through NumPy's C API. DLPack, which serves other libraries, is not
// used here, because NumPy cannot export a bfloat16 array or every field of a record array that
// way.
#pragma once

#include <nanobind/nanobind.h>

#include "argpeak/tensor.h"

namespace argpeak::python {

namespace nb = nanobind;

void import_numpy();

bool is_ndarray(nb::handle object);
/// Tells whether `object` is an ndarray that this module can read without help from argpeak's
/// Python code. It must not be a subclass, hold dates or durations, or have a swapped byte order.
bool is_plain_ndarray(nb::handle object);

/// Does what np.dtype(value) does.
nb::object as_numpy_dtype(nb::handle value);
/// Converts a NumPy dtype, or throws if it is not supported. `name` is the argument's name, for the
/// message.
DType dtype_of_numpy(const char* name, nb::handle dtype);
MutableView view_of_ndarray(const char* name, nb::handle array, bool to_write);

/// These three functions make NumPy results. For a type that NumPy itself lacks, such as bfloat16,
/// they take the dtype object from the array `like`.
nb::object new_ndarray(DType dtype, const Dims& shape, const Dims& strides, nb::handle like);
/// Makes an ndarray that shares the tensor's memory. The array holds a reference to `owner`, which
/// must keep that memory alive.
nb::object ndarray_over(const Tensor& tensor, nb::handle owner, nb::handle like);
nb::object new_scalar(DType dtype, void* value, nb::handle like);

}  // namespace argpeak::python
