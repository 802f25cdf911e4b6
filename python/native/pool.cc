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

nb::object pool(const Arguments& arguments) {
  const PoolOptions options = options_of(arguments);
  const View x = view_of("x", arguments["x"]);
  const auto output_size = arguments.get<PerAxis>("output_size");
  return Delivery(arguments, "x")
      .run(core::PoolRequest{.x = &x,
                             .order = arguments.get<Order>("order"),
                             .with_indices = arguments.get<bool>("return_indices"),
                             .options = options,
                             .output_size = arguments.has("output_size") ? &output_size : nullptr,
                             .gives_winners = arguments.get<bool>("gives_winners")});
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
  bind(module, "unpool", unpool);
}

}  // namespace argpeak::python
