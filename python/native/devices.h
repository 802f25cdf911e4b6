// Queues, the tensors that argpeak owns, and copies between devices.
#pragma once

#include <nanobind/nanobind.h>

namespace argpeak::python {

void bind_devices(nanobind::module_& module);

}  // namespace argpeak::python
