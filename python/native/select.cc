// Top-k and peaks.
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

template <typename Request>
nb::object search(const Request& request, nb::handle x) {
  const bool is_on_device = request.options.device.value_or(Device()) != Device();
  const Peaks peaks = without_gil(is_on_device, [&] { return api::run(request); });
  const auto like_input = [&](const Tensor& result) {
    const nb::object owner = nb::cast(result, nb::rv_policy::copy);
    return is_ndarray(x) ? ndarray_over(result, owner, x) : owner;
  };
  return nb::make_tuple(like_input(peaks.values), like_input(peaks.coordinates));
}

DType index_dtype_in(const Arguments& arguments) {
  return arguments.get<std::optional<DType>>("index_dtype").value_or(DType::int64);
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
  return search(
      core::PeakRequest{&x, arguments.get<PerAxis>("window"), options, index_dtype_in(arguments)},
      arguments["x"]);
}

nb::object local_extrema(const Arguments& arguments) {
  LocalOptions options;
  arguments.read("axis", options.axes);
  arguments.read("threshold", options.threshold);
  arguments.read("distance", options.distance);
  arguments.read("prominence", options.prominence);
  arguments.read("border", options.border);
  arguments.read("k", options.k);
  arguments.read("device", options.device);
  const View x = view_of("x", arguments["x"]);
  return search(
      core::LocalRequest{&x, arguments.get<Order>("order"), options, index_dtype_in(arguments)},
      arguments["x"]);
}

}  // namespace

void bind_selection(nb::module_& module) {
  bind(module, "topk", topk);
  bind(module, "find_peaks", find_peaks);
  bind(module, "local_extrema", local_extrema);
}

}  // namespace argpeak::python
