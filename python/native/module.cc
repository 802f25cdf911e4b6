// The entry point of the Python extension module argpeak._native. It registers the translation of
// errors, the process-wide settings, a few helpers, the devices and the operations.
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "api/run.h"
#include "argpeak/argpeak.h"
#include "arguments.h"
#include "devices.h"
#include "errors.h"
#include "function.h"
#include "interpreter.h"
#include "numpy.h"
#include "series.h"
#include "tensors.h"

namespace argpeak::python {

NB_MODULE(_native, module) {
  import_numpy();
  register_exit_handler();
  import_classes();
  nb::register_exception_translator(
      [](const std::exception_ptr& exception, void*) { raise_in_python(exception); });

  module.def("keeping_subnormals", [](nb::handle function, nb::handle argument) {
    const KeepingSubnormals keeping;
    return surviving_exit([&] { return function(argument); });
  });
  module.def("accept_tensors", accept_tensors);
  module.def("find_starts", find_starts);
  module.def("space_out", space_out);
  module.def("seed_random", api::seed_random);
  module.def("measure_peaks", measure_peaks);
  module.attr("version") = ARGPEAK_VERSION;
  module.def("instruction_sets", instruction_sets);
  module.def("get_instruction_set", get_instruction_set);
  module.def("set_instruction_set", [](nb::handle name) { set_instruction_set(text_of(name)); });
  module.def("get_num_threads", get_num_threads);
  module.def("set_num_threads", set_num_threads);
  module.attr("thread_pool") = api::thread_pool();
  module.def("work_alone", api::work_alone);

  bind_devices(module);
  bind_operations(module);
}

}  // namespace argpeak::python
