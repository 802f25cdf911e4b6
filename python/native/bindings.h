// Each family of operations adds its own functions to the module.
#pragma once

#include "arguments.h"
#include "interpreter.h"

namespace argpeak::python {

/// An operation takes one dict, of its arguments.
inline void bind(nb::module_& module, const char* name, nb::object (*operation)(const Arguments&)) {
  module.def(name, [operation](const nb::dict& arguments) {
    return surviving_exit([&] { return operation(Arguments(arguments)); });
  });
}

void bind_devices(nb::module_& module);
void bind_reductions(nb::module_& module);
void bind_pooling(nb::module_& module);
void bind_selection(nb::module_& module);

}  // namespace argpeak::python
