// Reads and makes PyTorch's CPU tensors through DLPack's table of C functions, without running
// Python code. Only "plain" tensors, which need no special handling, are read this way.
#pragma once

#include <nanobind/nanobind.h>

#include "argpeak/tensor.h"

namespace argpeak::python {

namespace nb = nanobind;

/// Registers `type` as the class of tensors. Each list has pairs of a function and the answer that
/// it must give for a tensor to count as plain. Those in `about_tensor` are called with the tensor,
/// and those in `about_process` with no argument. If the class has no DLPack table, nothing is
/// registered and Python handles all tensors.
void accept_tensors(nb::handle type, const nb::list& about_tensor, const nb::list& about_process);

bool is_tensor(nb::handle object);
bool is_plain_tensor(nb::handle object);
MutableView view_of_tensor(nb::handle tensor);
nb::object tensor_over(const Tensor& tensor);

}  // namespace argpeak::python
