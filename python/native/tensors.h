// PyTorch's plain CPU tensors, read and made through DLPack's C exchange table, with no Python.
#pragma once

#include <nanobind/nanobind.h>

#include "argpeak/tensor.h"

namespace argpeak::python {

namespace nb = nanobind;

/// Each question is a function, of the tensor or of nothing, and a plain tensor's answer. A type
/// without the table is left to Python.
void accept_tensors(nb::handle type, const nb::list& about_tensor, const nb::list& about_process);

bool is_tensor(nb::handle object);
bool is_plain_tensor(nb::handle object);
MutableView view_of_tensor(nb::handle tensor);
nb::object tensor_over(const Tensor& tensor);

}  // namespace argpeak::python
