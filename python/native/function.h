// Makes the public functions, such as argpeak.argmax. They are native objects, so Python calls them
// like built-ins, without the cost of a Python frame.
#pragma once

#include <nanobind/nanobind.h>

namespace argpeak::python {

/// Adds function() to the module, which creates a public function. It also adds an entry point for
/// each operation that takes its arguments as a dict, for Python's adapters.
void bind_operations(nanobind::module_& module);

}  // namespace argpeak::python
