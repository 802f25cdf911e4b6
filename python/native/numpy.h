// NumPy arrays, through NumPy's C API: DLPack cannot describe bfloat16 arrays or record fields.
#pragma once

#include <nanobind/nanobind.h>

#include "argpeak/tensor.h"
#include "cpu/reduce/small.h"

namespace argpeak::python {

namespace nb = nanobind;

void import_numpy();

bool is_ndarray(nb::handle object);
/// Not a subclass, and in the machine's byte order: Python need not look at it first.
bool is_plain_ndarray(nb::handle object);

/// `name` is the argument's, for messages.
DType dtype_of_numpy(const char* name, nb::handle dtype);
MutableView view_of_ndarray(const char* name, nb::handle array, bool to_write);

/// Fills in `vector` and `dtype` if the array has one axis, and cpu::pick_small takes its length.
bool as_small_vector(nb::handle array, cpu::SmallVector& vector, DType& dtype);

/// NumPy has no bfloat16 of its own, so these take that type from the array `like`.
nb::object new_ndarray(DType dtype, const Dims& shape, const Dims& strides, nb::handle like);
nb::object new_scalar(DType dtype, void* value, nb::handle like);

}  // namespace argpeak::python
