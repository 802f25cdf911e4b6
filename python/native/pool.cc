// The Python bindings of pooling, unpooling and the gradient of pooling. Each struct holds the
// arguments of one call. Its options() maps the Python arguments' names to its fields, and its
// run() passes them to the C++ library.
#include "call.h"

namespace argpeak::python {
namespace {

using core::Returns;

/// Appends the options that pooling, unpooling and the gradient all take: the window's geometry,
/// the layout and the kind of index.
template <typename Own>
std::vector<Option> with_window(std::vector<Option> options) {
  const auto read_stride = [](const char* name, nb::handle value, Call& call) {
    if (!value.is_none()) convert(name, value, static_cast<Own&>(call).stride);
  };
  options.insert(options.end(), {Own::template option<&Own::kernel>("kernel"),
                                 {"stride", read_stride},
                                 Own::template option<&Own::padding>("padding"),
                                 Own::template option<&Own::dilation>("dilation"),
                                 Own::template option<&Own::ceil_mode>("ceil_mode"),
                                 Own::template option<&Own::layout>("layout"),
                                 Own::template option<&Own::index>("index")});
  return options;
}

/// Tells whether a call is for adaptive pooling, which is recognised by having no kernel.
bool is_adaptive(const PoolOptions& options) { return options.kernel.entries().empty(); }

struct Pool : CallOf<Pool>, PoolOptions {
  Pool() : CallOf(Returns::values) {}

  static std::vector<Option> options() {
    return with_window<Pool>(
        {option<&Pool::input>("x", is_plain_array), option<&Pool::order>("order"),
         option<&Pool::output_size>("output_size"), option<&Pool::gives_pair>("return_indices"),
         option<&Pool::nan>("nan"), option<&Pool::ties>("ties"),
         option<&Pool::index_dtype>("index_dtype"), option<&Pool::gives_winners>("gives_winners"),
         option<&Pool::gives_geometry>("gives_geometry")});
  }

  void run() {
    const core::PoolRequest request{.x = &input.view(),
                                    .order = order,
                                    .with_indices = gives_pair,
                                    .options = *this,
                                    .output_size = is_adaptive(*this) ? &output_size : nullptr,
                                    .gives_winners = gives_winners};
    gives_geometry ? describe(request) : run_request(request);
  }

  /// Checks the call without running it, and outputs two lists that the Dask code uses to cut x
  /// into chunks. The first has a tuple for each spatial axis: (axis number, output length, kernel
  /// size, stride, dilation, padding before). If indices are wanted, the second says how much one
  /// step along each axis of x adds to an index.
  void describe(const core::PoolRequest& request) {
    check(request, {});
    const core::Windows windows = windows_of(request);
    nb::list axes;
    for (std::size_t i = 0; i < windows.spatial_count(); ++i) {
      const core::WindowAxis& axis = windows.axis(i);
      axes.append(nb::make_tuple(windows.first_spatial() + i, axis.outputs, axis.kernel,
                                 axis.stride, axis.dilation, axis.before));
    }
    nb::list weights;
    for (std::size_t axis = 0; gives_pair && axis < request.x->rank(); ++axis)
      weights.append(windows.index_weight(axis));
    outputs.add(axes);
    outputs.add(weights);
  }

  Order order = Order::max;
  PerAxis output_size;
  bool gives_winners = false;
  bool gives_geometry = false;
};

template <core::Overlap kOverlap>
struct Unpool : CallOf<Unpool<kOverlap>>, PoolOptions {
  Unpool() : CallOf<Unpool>(Returns::values) {}

  static std::vector<Option> options() {
    const char* pooled = kOverlap == core::Overlap::add ? "grad" : "values";
    return with_window<Unpool>(
        {Unpool::template option<&Unpool::input>(pooled, is_plain_array),
         Unpool::template option<&Unpool::indices>("indices", is_plain_array),
         Unpool::template option<&Unpool::input_size>("input_size"),
         Unpool::template option<&Unpool::is_out_new>("is_out_new")});
  }

  void run() {
    this->run_request(
        core::UnpoolRequest{.x = &this->input.view(),
                            .indices = &indices.view(),
                            .input_size = input_size,
                            .overlap = kOverlap,
                            .options = *this,
                            .is_adaptive = is_adaptive(*this),
                            .is_result_new = is_out_new || !this->outputs.are_given()});
  }

  Input indices;
  PerAxis input_size;
  bool is_out_new = false;
};

}  // namespace

std::vector<Operation> poolings() {
  return {Pool::operation("pool"), Unpool<core::Overlap::keep_last>::operation("unpool"),
          Unpool<core::Overlap::add>::operation("pool_backward")};
}

}  // namespace argpeak::python
