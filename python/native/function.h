// Makes the public functions, such as argpeak.argmax. They are native objects, so Python calls them
// like built-ins, without the cost of a Python frame.
#pragma once

#include <nanobind/nanobind.h>

namespace argpeak::python {

/// Adds two things to the module. The first is _native.function(), which creates a public function.
/// The second is a function for each operation, such as _native.reduce(), that takes its arguments
/// as a dict. argpeak's Python code calls those once it has converted the arrays of other
/// libraries.
void bind_operations(nanobind::module_& module);

}  // namespace argpeak::python
