// Pooling and unpooling.
#include "argpeak/errors.h"
#include "arguments.h"
#include "bindings.h"
#include "core/message.h"
#include "results.h"

namespace argpeak::python {
namespace {

Padding padding_of(nb::handle padding) {
  if (const auto all = as_integer(padding)) return *all;
  if (PyUnicode_Check(padding.ptr())) {
    const std::size_t form = place_among("padding", padding, {"valid", "same", "same_lower"});
    return form == 0 ? Padding::valid() : form == 1 ? Padding::same() : Padding::same_lower();
  }
  const auto entries = as_tuple(padding);
  Dims before;
  Dims after;
  for (const nb::handle entry : entries.value_or(nb::tuple())) {
    const auto both = as_integer(entry);
    const auto sides = both ? Dims(*both, *both) : as_integers(entry).value_or(Dims());
    if (sides.size() != 2) break;
    before.push_back(sides[0]);
    after.push_back(sides[1]);
  }
  if (!entries || before.size() != entries->size()) {
    core::fail<ValueError>(
        "padding must be an integer, an integer or (before, after) for each axis, ",
        "'valid', 'same' or 'same_lower', not ", nb::repr(padding).c_str());
  }
  return Padding::listed(before, after);
}

/// From (layout, index).
template <typename Options>
Options with_layout(const nb::tuple& layout) {
  return {.layout = layout_of(layout[0]),
          .index = choice<Index>("index", layout[1], {"plane", "sample", "tensor", "window"})};
}

/// From (kernel, stride, padding, dilation, ceil_mode).
PoolOptions options_of(const nb::tuple& window, const nb::tuple& layout) {
  auto options = with_layout<PoolOptions>(layout);
  options.kernel = per_axis("kernel", window[0]);
  if (!window[1].is_none()) options.stride = per_axis("stride", window[1]);
  options.padding = padding_of(window[2]);
  options.dilation = per_axis("dilation", window[3]);
  options.ceil_mode = nb::cast<bool>(window[4]);
  return options;
}

nb::object pool(nb::handle x, nb::handle out, const nb::tuple& rules, Order order,
                bool with_indices, const nb::tuple& window, const nb::tuple& layout) {
  PoolOptions options = options_of(window, layout);
  set_rules(options, rules);
  const View input = view_of("x", x);
  Results results(x, out);
  return results.run(core::Pooling(input, order, with_indices, options, results.outputs()));
}

nb::object adaptive_pool(nb::handle x, nb::handle out, const nb::tuple& rules, bool with_indices,
                         nb::handle output_size, const nb::tuple& layout) {
  auto options = with_layout<AdaptivePoolOptions>(layout);
  set_rules(options, rules);
  const View input = view_of("x", x);
  Results results(x, out);
  return results.run(core::Pooling(input, per_axis("output_size", output_size), with_indices,
                                   options, results.outputs()));
}

/// An empty `window` means adaptive windows.
nb::object unpool(nb::handle x, nb::handle out, nb::handle device, nb::handle indices,
                  nb::handle input_size, bool adds, const nb::tuple& window,
                  const nb::tuple& layout) {
  const View values = view_of(adds ? "grad" : "values", x);
  const View winners = view_of("indices", indices);
  const PerAxis size = per_axis("input_size", input_size);
  Results results(x, out);
  if (window.empty()) {
    auto options = with_layout<AdaptivePoolOptions>(layout);
    options.device = device_of(device);
    return results.run(core::Unpooling(values, winners, size, options, results.outputs()));
  }
  PoolOptions options = options_of(window, layout);
  options.device = device_of(device);
  const core::Overlap overlap = adds ? core::Overlap::add : core::Overlap::keep_last;
  return results.run(core::Unpooling(values, winners, size, overlap, options, results.outputs()));
}

}  // namespace

void bind_pooling(nb::module_& module) {
  const auto any = nb::arg();
  const auto or_none = nb::arg().none();
  module.def("pool", pool, any, or_none, any, any, any, any, any);
  module.def("adaptive_pool", adaptive_pool, any, or_none, any, any, or_none, any);
  module.def("unpool", unpool, any, or_none, or_none, any, or_none, any, any, any);
}

}  // namespace argpeak::python
