// Exposes devices to Python. A Queue runs work on one device, as a CUDA stream does. A Tensor is an
// array whose memory argpeak owns.

#include "devices.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "api/devices.h"
#include "arguments.h"
#include "dlpack.h"
#include "interpreter.h"

namespace argpeak::python {
namespace {

CUstream_st* stream_at(std::uintptr_t stream) {
  return reinterpret_cast<CUstream_st*>(stream);  // NOLINT(performance-no-int-to-ptr)
}

std::vector<std::string> device_names() {
  std::vector<std::string> names;
  for (const Device& device : devices()) names.push_back(device.name());
  return names;
}

}  // namespace

void bind_devices(nb::module_& module) {
  nb::class_<Queue>(module, "Queue")
      .def_static("of",
                  [](nb::handle name) {
                    const Device device(text_of(name));
                    return without_gil(true, [&] { return Queue(device); });
                  })
      .def_static("cuda", [](std::uintptr_t stream,
                             int device) { return Queue::cuda(stream_at(stream), device); })
      .def_prop_ro("device", [](const Queue& queue) { return queue.device().name(); })
      .def_prop_ro("description", &Queue::description)
      .def("wait", [](const Queue& queue) { run_without_gil(true, [&] { queue.wait(); }); });

  nb::class_<Tensor>(module, "Tensor")
      .def_prop_ro("queue", [](const Tensor& tensor) { return tensor.memory().queue; })
      .def_prop_ro("dtype", [](const Tensor& tensor) { return name_of(tensor.dtype()); })
      .def_prop_ro("shape",
                   [](const Tensor& tensor) {
                     return std::vector(tensor.shape().begin(), tensor.shape().end());
                   })
      .def_prop_ro("strides",
                   [](const Tensor& tensor) {
                     return std::vector(tensor.strides().begin(), tensor.strides().end());
                   })
      .def("capsule", capsule_of)
      .def("lend", [](const Tensor& tensor,
                      std::uintptr_t stream) { api::lend(tensor, stream_at(stream)); })
      .def("copy_to", [](const Tensor& tensor, nb::handle array) {
        const MutableView out = view_of("out", array, true);
        run_without_gil(!tensor.memory().queue.is_host(), [&] { api::copy(tensor, out); });
      });

  module.def("devices", [] { return without_gil(true, device_names); });
  module.def("to_device", [](nb::handle x, const Queue& queue) {
    const View view = view_of("x", x);
    return without_gil(true, [&] { return to_device(view, queue); });
  });
}

}  // namespace argpeak::python
