// Top-k and peaks.
#include <cmath>
#include <cstring>

#include "argpeak/errors.h"
#include "arguments.h"
#include "bindings.h"
#include "core/message.h"
#include "numpy.h"
#include "results.h"

namespace argpeak::python {
namespace {

template <typename Error>
std::int64_t integer_of(const char* argument, nb::handle value) {
  if (const auto integer = as_integer(value)) return *integer;
  core::fail<Error>(argument, " must be one 64-bit integer, not ", nb::repr(value).c_str());
}

/// An integer is not rounded on the way, if any element could equal it.
long double threshold_of(nb::handle threshold) {
  if (const auto integer = as_integer(threshold)) return static_cast<long double>(*integer);
  if (const nb::object large = nb::steal(PyNumber_Index(threshold.ptr())); large.is_valid()) {
    std::uint64_t integer = 0;
    if (nb::try_cast(large, integer)) return static_cast<long double>(integer);
  }
  PyErr_Clear();
  const double number = PyFloat_AsDouble(threshold.ptr());
  if (PyErr_Occurred() == nullptr && (std::isnan(number) || nb::float_(number).equal(threshold)))
    return number;
  PyErr_Clear();
  core::fail<ValueError>(
      "threshold must be None or one number that a float64 or a 64-bit integer holds, not ",
      nb::repr(threshold).c_str());
}

/// `own` is (k, axis, order).
nb::object topk(nb::handle x, nb::handle out, const nb::tuple& rules, const nb::tuple& own) {
  TopKOptions options{.axis = integer_of<AxisError>("axis", own[1]),
                      .order = choice<Order>("order", own[2], {"max", "min", "absmax", "absmin"})};
  set_rules(options, rules);
  const View input = view_of("x", x);
  Results results(x, out);
  return results.run(
      core::TopK(input, integer_of<ValueError>("k", own[0]), options, results.outputs()));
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

/// `own` is (window, threshold, k, per, layout).
nb::object find_peaks(nb::handle x, const nb::tuple& rules, const nb::tuple& own) {
  PeakOptions options{.per = choice<Per>("per", own[3], {"plane", "sample"}),
                      .layout = layout_of(own[4]),
                      .ties = ties_of(rules[1]),
                      .device = device_of(rules[3])};
  if (!own[1].is_none()) options.threshold = threshold_of(own[1]);
  if (!own[2].is_none()) options.k = integer_of<ValueError>("k", own[2]);
  const View input = view_of("x", x);
  const core::PeakSearch search(input, per_axis("window", own[0]), options,
                                index_dtype_of(rules[2]).value_or(DType::int64));
  const Peaks peaks = [&] {
    const nb::gil_scoped_release release;
    return api::run(search);
  }();
  return nb::make_tuple(like_input(peaks.values, x), like_input(peaks.coordinates, x));
}

}  // namespace

void bind_selection(nb::module_& module) {
  module.def("topk", topk, nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
  module.def("find_peaks", find_peaks);
}

}  // namespace argpeak::python
