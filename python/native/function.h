// The public functions: objects that Python calls as it calls a built-in, with no frame between.
#pragma once

#include <nanobind/nanobind.h>

namespace argpeak::python {

/// Adds function(), which makes one, and a function for each operation that takes a dict.
void bind_operations(nanobind::module_& module);

}  // namespace argpeak::python
