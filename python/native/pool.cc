// Pooling and unpooling.
#include "bindings.h"
#include "results.h"

namespace argpeak::python {
namespace {

PoolOptions options_of(const Arguments& arguments) {
  PoolOptions options;
  arguments.read("layout", options.layout);
  arguments.read("index", options.index);
  arguments.read("kernel", options.kernel);
  if (!arguments["stride"].is_none()) arguments.read("stride", options.stride);
  arguments.read("padding", options.padding);
  arguments.read("dilation", options.dilation);
  arguments.read("ceil_mode", options.ceil_mode);
  arguments.read_rules(options);
  return options;
}

template <typename Use>
nb::object with_request(const Arguments& arguments, const Use& use) {
  const PoolOptions options = options_of(arguments);
  const View x = view_of("x", arguments["x"]);
  const auto output_size = arguments.get<PerAxis>("output_size");
  return use(core::PoolRequest{.x = &x,
                               .order = arguments.get<Order>("order"),
                               .with_indices = arguments.get<bool>("return_indices"),
                               .options = options,
                               .output_size = arguments.has("output_size") ? &output_size : nullptr,
                               .gives_winners = arguments.get<bool>("gives_winners")});
}

nb::object pool(const Arguments& arguments) {
  return with_request(arguments, [&](const core::PoolRequest& request) {
    return Delivery(arguments, "x").run(request);
  });
}

/// Checks the call without running it. Gives each spatial axis's number, outputs, taps, stride,
/// dilation and padding before, and the weight of each axis of x in an index.
nb::object pool_geometry(const Arguments& arguments) {
  return with_request(arguments, [](const core::PoolRequest& request) -> nb::object {
    check(request, {});
    const core::Windows windows = windows_of(request);
    nb::list axes;
    for (std::size_t i = 0; i < windows.spatial_count(); ++i) {
      const core::WindowAxis& axis = windows.axis(i);
      axes.append(nb::make_tuple(windows.first_spatial() + i, axis.outputs, axis.kernel,
                                 axis.stride, axis.dilation, axis.before));
    }
    nb::list weights;
    for (std::size_t axis = 0; request.with_indices && axis < request.x->rank(); ++axis)
      weights.append(windows.index_weight(axis));
    return nb::make_tuple(axes, weights);
  });
}

nb::object unpool(const Arguments& arguments) {
  const bool adds = arguments.has("grad");
  const char* name = adds ? "grad" : "values";
  const View x = view_of(name, arguments[name]);
  const View indices = view_of("indices", arguments["indices"]);
  return Delivery(arguments, name)
      .run(core::UnpoolRequest{
          .x = &x,
          .indices = &indices,
          .input_size = arguments.get<PerAxis>("input_size"),
          .overlap = adds ? core::Overlap::add : core::Overlap::keep_last,
          .options = options_of(arguments),
          .is_adaptive = !arguments.has("kernel"),
          .is_result_new = arguments["out"].is_none() || arguments.get<bool>("is_out_new")});
}

}  // namespace

void bind_pooling(nb::module_& module) {
  bind(module, "pool", pool);
  bind(module, "pool_geometry", pool_geometry);
  bind(module, "unpool", unpool);
}

}  // namespace argpeak::python
