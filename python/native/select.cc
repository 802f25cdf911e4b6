// Top-k and peaks.
#include <cstring>

#include "bindings.h"
#include "numpy.h"
#include "results.h"

namespace argpeak::python {
namespace {

nb::object topk(const Arguments& arguments) {
  TopKOptions options;
  arguments.read("axis", options.axis);
  arguments.read("order", options.order);
  arguments.read_rules(options);
  arguments.read("where", options.where);
  const View x = view_of("x", arguments["x"]);
  return Delivery(arguments, "x")
      .run(core::TopKRequest{.x = &x,
                             .k = arguments.get<std::int64_t>("k"),
                             .options = options,
                             .meaning = arguments.meaning()});
}

nb::object like_input(const Tensor& result, nb::handle x) {
  if (!is_ndarray(x)) return nb::cast(result, nb::rv_policy::copy);
  nb::object array = new_ndarray(result.dtype(), result.shape(), {}, x);
  if (result.size() != 0) {
    std::memcpy(view_of_ndarray("out", array, true).data(), result.data(),
                result.size() * size_of(result.dtype()));
  }
  return array;
}

nb::object find_peaks(const Arguments& arguments) {
  PeakOptions options;
  arguments.read("per", options.per);
  arguments.read("layout", options.layout);
  arguments.read("ties", options.ties);
  arguments.read("device", options.device);
  arguments.read("threshold", options.threshold);
  arguments.read("k", options.k);
  const View x = view_of("x", arguments["x"]);
  const core::PeakRequest request{
      .x = &x,
      .window = arguments.get<PerAxis>("window"),
      .options = options,
      .index_dtype = arguments.get<std::optional<DType>>("index_dtype").value_or(DType::int64)};
  const Peaks peaks =
      without_gil(options.device.value_or(Device()) != Device(), [&] { return api::run(request); });
  return nb::make_tuple(like_input(peaks.values, arguments["x"]),
                        like_input(peaks.coordinates, arguments["x"]));
}

}  // namespace

void bind_selection(nb::module_& module) {
  bind(module, "topk", topk);
  bind(module, "find_peaks", find_peaks);
}

}  // namespace argpeak::python
