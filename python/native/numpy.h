// NumPy arrays, through NumPy's C API: DLPack cannot describe bfloat16 arrays or record fields.
#pragma once

#include <nanobind/nanobind.h>

#include "argpeak/tensor.h"

namespace argpeak::python {

namespace nb = nanobind;

void import_numpy();

bool is_ndarray(nb::handle object);
/// Not a subclass, and in the machine's byte order: Python need not look at it first.
bool is_plain_ndarray(nb::handle object);

/// As np.dtype(value).
nb::object as_numpy_dtype(nb::handle value);
/// `name` is the argument's, for messages.
DType dtype_of_numpy(const char* name, nb::handle dtype);
MutableView view_of_ndarray(const char* name, nb::handle array, bool to_write);

/// These take a type that NumPy lacks, such as bfloat16, from the array `like`.
nb::object new_ndarray(DType dtype, const Dims& shape, const Dims& strides, nb::handle like);
/// `owner` keeps the tensor alive.
nb::object ndarray_over(const Tensor& tensor, nb::handle owner, nb::handle like);
nb::object new_scalar(DType dtype, void* value, nb::handle like);

}  // namespace argpeak::python
