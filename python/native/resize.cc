// The Python bindings of argmax_resized and threshold_resized. Each struct holds the arguments of
// one call. Its options() maps the Python arguments' names to its fields, and its run() passes them
// to the C++ library.
#include <nanobind/stl/array.h>

#include "call.h"

namespace argpeak::python {
namespace {

using core::Returns;

struct Resize : CallOf<Resize>, ResizeOptions {
  Resize() : CallOf(Returns::indices) {}

  static nb::handle pair_type() { return classes().probabilities_and_indices; }

  static std::vector<Option> options() {
    return {option<&Resize::input>("x", is_plain_array),
            option<&Resize::size>("size"),
            option<&Resize::box>("box"),
            option<&Resize::layout>("layout"),
            option<&Resize::align_corners>("align_corners"),
            option<&Resize::gives_pair>("return_probabilities"),
            option<&Resize::nan>("nan"),
            option<&Resize::ties>("ties"),
            option<&Resize::index_dtype>("index_dtype"),
            option<&Resize::slab>("slab")};
  }

  void run() {
    core::ResizeRequest request{&input.view(), size, gives_pair, *this};
    if (!slab.is_valid()) return run_request(request);
    const auto [begin, end, first_element, length] = nb::cast<std::array<std::int64_t, 4>>(slab);
    const core::Slab own{{begin, end}, first_element, length};
    request.slab = &own;
    run_request(request);
  }

  PerAxis size;
  nb::handle slab;
};

struct Threshold : CallOf<Threshold>, ThresholdOptions {
  Threshold() : CallOf(Returns::indices) {}

  static std::vector<Option> options() {
    return {option<&Threshold::input>("x", is_plain_array),
            option<&Threshold::size>("size"),
            option<&Threshold::threshold>("threshold"),
            option<&Threshold::box>("box"),
            option<&Threshold::within>("within", is_plain_array),
            option<&Threshold::align_corners>("align_corners")};
  }

  void run() { run_request(core::ThresholdRequest{&input.view(), size, threshold, *this}); }

  PerAxis size;
  double threshold = 0;
};

}  // namespace

std::vector<Operation> resizings() {
  return {Resize::operation("argmax_resized"), Threshold::operation("threshold_resized")};
}

}  // namespace argpeak::python
