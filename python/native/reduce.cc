// The reductions, and a shortcut to them that skips the Python layer.
#include <nanobind/stl/string.h>

#include <array>
#include <exception>
#include <string>
#include <utility>

#include "bindings.h"
#include "numpy.h"
#include "results.h"

namespace argpeak::python {
namespace {

using core::Returns;

nb::object reduce(const Arguments& arguments) {
  ReduceOptions options;
  arguments.read("axis", options.axes);
  arguments.read("keepdims", options.keepdims);
  arguments.read_rules(options);
  arguments.read("where", options.where);
  arguments.read("over", options.over);
  const View x = view_of("x", arguments["x"]);
  return Delivery(arguments, "x")
      .run(core::ReduceRequest{.x = &x,
                               .order = nb::cast<Order>(arguments["order"]),
                               .returns = nb::cast<Returns>(arguments["returns"]),
                               .options = options,
                               .meaning = arguments.meaning()});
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

constexpr std::size_t kOrders = core::kNames<Order>.size();
/// For each order: values, then indices.
std::array<Shortcut, 2 * kOrders> shortcuts;

nb::object reduce_simply(Order order, Returns returns, nb::handle x, nb::handle axis) {
  if (const auto number = as_integer(axis); number || axis.is_none()) {
    if (nb::object result = reduce_if_one_run(x, number, order, returns == Returns::indices))
      return result;
  }
  ReduceOptions options;
  convert("axis", axis, options.axes);
  const View view = view_of("x", x);
  return Delivery(x, Py_None, Py_None).run(core::ReduceRequest{&view, order, returns, options});
}

bool is_only_axis(PyObject* keywords) {
  return PyTuple_Size(keywords) == 1 &&
         PyUnicode_CompareWithASCIIString(PyTuple_GetItem(keywords, 0), "axis") == 0;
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
  nb::enum_<Order> orders(module, "Order");
  for (std::size_t i = 0; i < kOrders; ++i)
    orders.value(core::kNames<Order>[i], static_cast<Order>(i));
  nb::enum_<Returns>(module, "Returns")
      .value("values", Returns::values)
      .value("indices", Returns::indices)
      .value("values_and_indices", Returns::values_and_indices)
      .value("both_values", Returns::both_values)
      .value("both_indices", Returns::both_indices);

  bind(module, "reduce", reduce);
  module.def("shortcut", make_shortcut);
}

}  // namespace argpeak::python
