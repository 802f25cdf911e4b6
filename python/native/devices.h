// Adds the support for devices to the Python module: the classes Queue (which runs work on a
// device) and Tensor (an array that argpeak owns), and the functions devices() and to_device().
#pragma once

#include <nanobind/nanobind.h>

namespace argpeak::python {

void bind_devices(nanobind::module_& module);

}  // namespace argpeak::python
