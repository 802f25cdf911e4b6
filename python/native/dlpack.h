// Reads and makes DLPack capsules. Other libraries pass their arrays in as capsules, and take
// results back as capsules.
#pragma once

#include <nanobind/nanobind.h>

#include "argpeak/tensor.h"

namespace argpeak::python {

namespace nb = nanobind;

/// Gives a view of the capsule's tensor without consuming the capsule. So the memory stays alive
/// for as long as the caller holds the capsule.
MutableView view_of_capsule(const char* name, nb::handle capsule, bool to_write,
                            const Queue& queue);

nb::object capsule_of(const Tensor& tensor, bool versioned);

}  // namespace argpeak::python
