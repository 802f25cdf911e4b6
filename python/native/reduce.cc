// The reductions, and a shortcut to them that skips the Python layer.
#include <nanobind/stl/string.h>

#include <array>
#include <exception>
#include <optional>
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

/// A Python function, replaced by a built-in one that runs f(ndarray, axis, where=ndarray)
/// itself. On ten elements, entering the Python function would cost more than all the rest.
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

struct SimpleCall {
  PyObject* x;
  PyObject* axis = Py_None;
  PyObject* where = Py_None;
};

std::optional<SimpleCall> as_simple_call(PyObject* const* arguments, Py_ssize_t count,
                                         PyObject* keywords) {
  if (count < 1 || count > 2 || !is_plain_ndarray(arguments[0])) return {};
  SimpleCall call{arguments[0], count == 2 ? arguments[1] : Py_None};
  for (Py_ssize_t i = 0; keywords != nullptr && i < PyTuple_Size(keywords); ++i) {
    PyObject* name = PyTuple_GetItem(keywords, i);
    if (count == 1 && PyUnicode_CompareWithASCIIString(name, "axis") == 0) {
      call.axis = arguments[count + i];
    } else if (PyUnicode_CompareWithASCIIString(name, "where") == 0) {
      call.where = arguments[count + i];
    } else {
      return {};
    }
  }
  if (call.axis != Py_None && !PyLong_CheckExact(call.axis)) return {};
  if (call.where != Py_None && !is_plain_ndarray(call.where)) return {};
  return call;
}

nb::object reduce_simply(Order order, Returns returns, const SimpleCall& call) {
  if (const auto number = as_integer(call.axis); number || call.axis == Py_None) {
    if (nb::object result =
            reduce_if_one_run(call.x, number, call.where, order, returns == Returns::indices))
      return result;
  }
  ReduceOptions options;
  convert("axis", call.axis, options.axes);
  if (call.where != Py_None) options.where = view_of("where", call.where);
  const View view = view_of("x", call.x);
  return Delivery(call.x, Py_None, Py_None)
      .run(core::ReduceRequest{&view, order, returns, options});
}

PyObject* call(std::size_t slot, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  if (const auto simple = as_simple_call(arguments, count, keywords)) {
    try {
      const auto order = static_cast<Order>(slot % kOrders);
      const auto returns = static_cast<Returns>(slot / kOrders);
      return reduce_simply(order, returns, *simple).release().ptr();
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
