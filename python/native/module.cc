// argpeak._native: the library's errors and settings in Python.
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <exception>

#include "api/run.h"
#include "argpeak/argpeak.h"
#include "bindings.h"
#include "numpy.h"

namespace argpeak::python {
namespace {

void translate(const std::exception_ptr& exception, void* axis_error) {
  try {
    std::rethrow_exception(exception);
  } catch (const TypeError& error) {
    PyErr_SetString(PyExc_TypeError, error.what());
  } catch (const DeviceMemoryError& error) {
    PyErr_SetString(PyExc_MemoryError, error.what());
  } catch (const AxisError& error) {
    PyErr_SetString(static_cast<PyObject*>(axis_error), error.what());
  }
}

}  // namespace

NB_MODULE(_native, module) {
  import_numpy();
  // NumPy's module keeps the class alive.
  nb::register_exception_translator(
      translate, nb::module_::import_("numpy").attr("exceptions").attr("AxisError").ptr());

  module.attr("version") = ARGPEAK_VERSION;
  module.def("instruction_sets", instruction_sets);
  module.def("get_instruction_set", get_instruction_set);
  module.def("set_instruction_set", set_instruction_set);
  module.def("get_num_threads", get_num_threads);
  module.def("set_num_threads", set_num_threads);
  module.def("work_alone", api::work_alone);

  bind_devices(module);
  bind_reductions(module);
  bind_pooling(module);
  bind_selection(module);
}

}  // namespace argpeak::python
