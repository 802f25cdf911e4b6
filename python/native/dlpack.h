// DLPack capsules, in which other libraries' arrays arrive and their results leave.
#pragma once

#include <nanobind/nanobind.h>

#include "argpeak/tensor.h"

namespace argpeak::python {

namespace nb = nanobind;

/// The capsule is not consumed: it keeps the memory alive for as long as the caller holds it.
MutableView view_of_capsule(const char* name, nb::handle capsule, bool to_write,
                            const Queue& queue);

nb::object capsule_of(const Tensor& tensor, bool versioned);

}  // namespace argpeak::python
