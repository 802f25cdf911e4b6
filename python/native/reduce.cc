// The reductions, and a shortcut to them that skips the Python layer.
#include <nanobind/stl/string.h>

#include <array>
#include <exception>
#include <string>
#include <utility>

#include "arguments.h"
#include "bindings.h"
#include "numpy.h"
#include "results.h"

namespace argpeak::python {
namespace {

using core::Returns;

nb::object reduce(Order order, Returns returns, nb::handle x, nb::handle out,
                  const ReduceOptions& options) {
  const View input = view_of("x", x);
  Results results(x, out);
  return results.run(core::Reduction(input, order, returns, options, results.outputs()));
}

/// A Python function, replaced by a built-in one that runs f(ndarray) and f(ndarray, axis) itself.
/// On ten elements, entering the Python function would cost more than all the rest.
struct Shortcut {
  std::string name;
  std::string doc;
  PyMethodDef definition;
  /// Never released: the built-in function cannot own it.
  PyObject* general;
};

constexpr std::size_t kOrders = 4;
/// For each order: values, then indices.
std::array<Shortcut, 2 * kOrders> shortcuts;

nb::object reduce_simply(Order order, Returns returns, nb::handle x, nb::handle axis) {
  cpu::SmallVector vector;
  DType dtype{};
  const bool may_be_all = axis.is_none() || as_integer(axis) == 0 || as_integer(axis) == -1;
  if (!may_be_all || !as_small_vector(x, vector, dtype)) {
    return reduce(order, returns, x, Py_None, {.axes = axes_of(axis)});
  }
  const bool gives_index = returns == Returns::indices;
  std::int64_t value = 0;
  std::int64_t index = cpu::pick_small(
      vector, core::key_rule(dtype, order, Nan::propagate, gives_index), Ties::first,
      gives_index ? nullptr : reinterpret_cast<std::byte*>(&value), true);
  if (gives_index) return new_scalar(DType::int64, &index, x);
  return new_scalar(core::is_abs(order) ? magnitude_of(dtype) : dtype, &value, x);
}

bool is_only_axis(PyObject* keywords) {
  return PyTuple_GET_SIZE(keywords) == 1 &&
         PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(keywords, 0), "axis") == 0;
}

PyObject* call(std::size_t slot, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  const bool is_simple =
      keywords == nullptr ? count == 1 || count == 2 : count == 1 && is_only_axis(keywords);
  const bool has_axis = keywords != nullptr || count == 2;
  if (is_simple && is_plain_ndarray(arguments[0]) &&
      (!has_axis || PyLong_CheckExact(arguments[1]))) {
    try {
      const auto order = static_cast<Order>(slot % kOrders);
      const auto returns = static_cast<Returns>(slot / kOrders);
      return reduce_simply(order, returns, arguments[0], has_axis ? arguments[1] : Py_None)
          .release()
          .ptr();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the general path reports it.
    }
  }
  return PyObject_Vectorcall(shortcuts[slot].general, arguments, static_cast<std::size_t>(count),
                             keywords);
}

template <std::size_t... kSlots>
auto entry_points(std::index_sequence<kSlots...> /*slots*/) {
  using Entry = PyObject* (*)(PyObject*, PyObject* const*, Py_ssize_t, PyObject*);
  return std::array<Entry, sizeof...(kSlots)>{
      [](PyObject*, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
        return call(kSlots, arguments, count, keywords);
      }...};
}

nb::object make_shortcut(nb::handle general, Order order, bool gives_indices,
                         const std::string& doc) {
  const std::size_t slot = static_cast<std::size_t>(order) + (gives_indices ? kOrders : 0);
  const auto entry = entry_points(std::make_index_sequence<shortcuts.size()>())[slot];
  Shortcut& shortcut = shortcuts[slot];
  shortcut.name = nb::cast<std::string>(general.attr("__name__"));
  shortcut.doc = doc;
  shortcut.general = general.inc_ref().ptr();
  shortcut.definition = {shortcut.name.c_str(),
                         reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(entry)),
                         METH_FASTCALL | METH_KEYWORDS, shortcut.doc.c_str()};
  return nb::steal(PyCFunction_NewEx(&shortcut.definition, nullptr, nb::str("argpeak").ptr()));
}

}  // namespace

void bind_reductions(nb::module_& module) {
  nb::enum_<Order>(module, "Order")
      .value("max", Order::max)
      .value("min", Order::min)
      .value("absmax", Order::absmax)
      .value("absmin", Order::absmin);
  nb::enum_<Returns>(module, "Returns")
      .value("values", Returns::values)
      .value("indices", Returns::indices)
      .value("values_and_indices", Returns::values_and_indices)
      .value("both_values", Returns::both_values)
      .value("both_indices", Returns::both_indices);

  module.def(
      "reduce",
      [](nb::handle x, nb::handle out, const nb::tuple& rules, Order order, Returns returns,
         nb::handle axis, bool keepdims) {
        ReduceOptions options{.axes = axes_of(axis), .keepdims = keepdims};
        set_rules(options, rules);
        return reduce(order, returns, x, out, options);
      },
      nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("shortcut", make_shortcut);
}

}  // namespace argpeak::python
