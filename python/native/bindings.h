// Each family of operations adds its own functions to the module.
#pragma once

#include <nanobind/nanobind.h>

namespace argpeak::python {

void bind_devices(nanobind::module_& module);
void bind_reductions(nanobind::module_& module);
void bind_pooling(nanobind::module_& module);
void bind_selection(nanobind::module_& module);

}  // namespace argpeak::python
