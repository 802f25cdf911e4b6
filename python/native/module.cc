// argpeak._native: the library's errors and settings in Python.
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <cfenv>
#include <exception>

#include "api/run.h"
#include "argpeak/argpeak.h"
#include "bindings.h"
#include "numpy.h"

namespace argpeak::python {
namespace {

/// Under flush-to-zero, converting a subnormal to a wider float would lose it.
struct FloatSettings {
  std::fenv_t callers;
};

void translate(const std::exception_ptr& exception, void* axis_error) {
  // This way also takes text that is not UTF-8, as from the environment.
  const auto raise = [](PyObject* type, const std::exception& error) {
    PyErr_Format(type, "%s", error.what());
  };
  try {
    std::rethrow_exception(exception);
  } catch (const TypeError& error) {
    raise(PyExc_TypeError, error);
  } catch (const DeviceMemoryError& error) {
    raise(PyExc_MemoryError, error);
  } catch (const AxisError& error) {
    raise(static_cast<PyObject*>(axis_error), error);
  } catch (const ValueError& error) {
    raise(PyExc_ValueError, error);
  }
}

}  // namespace

NB_MODULE(_native, module) {
  import_numpy();
  register_exit_handler();
  // NumPy's module keeps the class alive.
  nb::register_exception_translator(
      translate, nb::module_::import_("numpy").attr("exceptions").attr("AxisError").ptr());

  nb::class_<FloatSettings>(module, "KeepingSubnormals")
      .def(nb::init())
      .def("__enter__",
           [](FloatSettings& self) {
             std::fegetenv(&self.callers);
             std::fesetenv(FE_DFL_ENV);
           })
      .def("__exit__",
           [](const FloatSettings& self, const nb::args&) { std::fesetenv(&self.callers); });

  module.attr("version") = ARGPEAK_VERSION;
  module.def("instruction_sets", instruction_sets);
  module.def("get_instruction_set", get_instruction_set);
  module.def("set_instruction_set", [](nb::handle name) { set_instruction_set(text_of(name)); });
  module.def("get_num_threads", get_num_threads);
  module.def("set_num_threads", set_num_threads);
  module.attr("thread_pool") = api::thread_pool();
  module.def("work_alone", api::work_alone);

  bind_devices(module);
  bind_reductions(module);
  bind_pooling(module);
  bind_selection(module);
}

}  // namespace argpeak::python
