// The objects behind the public functions. A call first matches its arguments to the function's
// parameters. If all are "plain", meaning that this module can read them directly, the operation
// runs at once. Otherwise they are passed as a dict to the general Python code, which adapts other
// libraries' arrays.
//
// An Operation is the C++ code behind one or more public functions: max and argmin, for example,
// both use "reduce". It has a table of Options, each of which converts one Python argument.

#include "function.h"

#include <nanobind/stl/string_view.h>
#include <structmember.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "argpeak/errors.h"
#include "call.h"
#include "errors.h"
#include "interpreter.h"

namespace argpeak::python {
namespace {

constexpr std::size_t kMostArguments = 24;

const std::vector<Operation>& operations() {
  // The list is leaked on purpose, because a daemon thread may still be using it while the process
  // exits and runs the static destructors.
  static const auto& all = *[] {
    auto* list = new std::vector<Operation>;
    for (const auto& family :
         {reductions(), poolings(), selections(), probabilities(), resizings()})
      list->insert(list->end(), family.begin(), family.end());
    return list;
  }();
  return all;
}

/// Describes one public function and carries out its calls. It maps each of the function's
/// parameters to the Option that converts that argument.
class Signature {
 public:
  Signature(const Operation& operation, const nb::kwargs& parts)
      : operation_(operation),
        positional_count_(nb::cast<std::size_t>(parts["positional_count"])),
        python_signature_(parts["signature"]),
        general_(parts["general"]),
        defaults_(nb::borrow<nb::dict>(parts["defaults"] | parts["fixed"])) {
    for (const nb::handle name : nb::object(parts["names"])) {
      parameters_.push_back(
          {nb::borrow(name), &operation.option(nb::cast<std::string_view>(name))});
      if (!defaults_.contains(name)) ++required_count_;
    }
    for (const auto [name, value] : nb::dict(parts["fixed"]))
      fixed_.push_back({&operation.option(nb::cast<std::string_view>(name)), value.ptr()});
    if (parameters_.size() + fixed_.size() > kMostArguments) throw ValueError("too many options");
  }

  nb::object call(PyObject* const* arguments, std::size_t count, PyObject* keywords) const {
    Values values;
    std::fill_n(values.begin(), parameters_.size(), nullptr);
    if (!bind(arguments, count, keywords, values)) {
      // The arguments do not fit the signature. Call a Python function with the same signature, so
      // that Python raises its usual error.
      return checked(PyObject_Vectorcall(python_signature_.ptr(), arguments, count, keywords));
    }
    if (nb::object result = call_if_plain(values)) return result;
    auto request = nb::steal<nb::dict>(checked(PyDict_Copy(defaults_.ptr())).release());
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      if (values[i] != nullptr) request[parameters_[i].name] = nb::handle(values[i]);
    }
    return general_(request);
  }

 private:
  struct Parameter {
    nb::object name;
    const Option* option;
  };
  /// The argument given for each parameter, or null if it was left out.
  using Values = std::array<PyObject*, kMostArguments>;

  bool bind(PyObject* const* arguments, std::size_t count, PyObject* keywords,
            Values& values) const {
    if (count > positional_count_) return false;
    std::copy_n(arguments, count, values.begin());
    for (Py_ssize_t i = 0; keywords != nullptr && i < PyTuple_Size(keywords); ++i) {
      const std::size_t place = place_of(PyTuple_GetItem(keywords, i));
      if (place == parameters_.size() || values[place] != nullptr) return false;
      values[place] = arguments[count + i];
    }
    return std::count(values.begin(), values.begin() + required_count_, nullptr) == 0;
  }

  /// Gives the position of the parameter called `name`, or the number of parameters if there is
  /// none. It compares pointers first, because Python interns the keywords that are written in
  /// source code.
  std::size_t place_of(PyObject* name) const {
    std::size_t place = 0;
    while (place < parameters_.size() && parameters_[place].name.ptr() != name) ++place;
    if (place < parameters_.size()) return place;
    place = 0;
    while (place < parameters_.size() && !parameters_[place].name.equal(nb::handle(name))) ++place;
    return place;
  }

  nb::object call_if_plain(const Values& values) const {
    std::array<Given, kMostArguments> given;
    Given* end = std::copy(fixed_.begin(), fixed_.end(), given.data());
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      if (values[i] == nullptr) continue;
      const Option* option = parameters_[i].option;
      const bool is_default = values[i] == Py_None && i >= required_count_;
      if (!is_default && option->is_plain != nullptr && !option->is_plain(values[i])) return {};
      *end++ = {option, values[i]};
    }
    return operation_.call({given.data(), end}, Caller::user);
  }

  const Operation& operation_;
  std::vector<Parameter> parameters_;
  std::size_t positional_count_;
  /// The number of parameters without a default. Those come first in parameters_.
  std::size_t required_count_ = 0;
  /// The options that are not parameters, but have a fixed value, such as order="min" for min_pool.
  /// The dict defaults_ holds references to those values, which keeps them alive.
  std::vector<Given> fixed_;
  nb::object python_signature_;
  nb::object general_;
  nb::dict defaults_;
};

/// The Python object of a public function. It is never freed, since it lasts as long as the module.
struct FunctionObject {
  PyObject base;
  vectorcallfunc vectorcall;
  PyObject* attributes;
  PyObject* weak_references;
  const Signature* signature;
};

PyObject* call_function(PyObject* self, PyObject* const* arguments, std::size_t count,
                        PyObject* keywords) {
  const Signature& signature = *reinterpret_cast<FunctionObject*>(self)->signature;
  try {
    return surviving_exit([&] {
      return signature.call(arguments, PyVectorcall_NARGS(count), keywords).release().ptr();
    });
  } catch (const std::exception&) {
    raise_in_python(std::current_exception());
    return nullptr;
  }
}

nb::object new_function_type() {
  static std::array<PyMemberDef, 4> members{
      {{"__vectorcalloffset__", T_PYSSIZET, offsetof(FunctionObject, vectorcall), READONLY},
       {"__dictoffset__", T_PYSSIZET, offsetof(FunctionObject, attributes), READONLY},
       {"__weaklistoffset__", T_PYSSIZET, offsetof(FunctionObject, weak_references), READONLY}}};
  static std::array<PyGetSetDef, 2> properties{
      {{"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict}}};
  // Having a __get__ method makes help() and inspect treat the object as a function.
  const descrgetfunc get = [](PyObject* self, PyObject*, PyObject*) { return Py_NewRef(self); };
  std::array<PyType_Slot, 5> slots{{{Py_tp_call, reinterpret_cast<void*>(PyVectorcall_Call)},
                                    {Py_tp_descr_get, reinterpret_cast<void*>(get)},
                                    {Py_tp_members, members.data()},
                                    {Py_tp_getset, properties.data()}}};
  PyType_Spec spec{
      "argpeak._native.Function", sizeof(FunctionObject), 0,
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION,
      slots.data()};
  nb::object type = checked(PyType_FromSpec(&spec));
  // When __reduce__ returns a string, pickle stores the function by that name.
  type.attr("__reduce__") = nb::cpp_function(
      [](nb::handle self) { return nb::getattr(self, "__name__"); }, nb::is_method());
  type.attr("__repr__") = nb::cpp_function(
      [](nb::handle self) {
        return nb::str("<function argpeak.{}>").format(self.attr("__name__"));
      },
      nb::is_method());
  return type;
}

nb::object new_function(nb::handle type, std::string_view name, const nb::kwargs& parts) {
  const auto operation = std::find_if(operations().begin(), operations().end(),
                                      [&](const Operation& one) { return one.name == name; });
  if (operation == operations().end()) core::fail<ValueError>("there is no operation ", name);
  nb::object object = checked(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type.ptr()), 0));
  auto* function = reinterpret_cast<FunctionObject*>(object.inc_ref().ptr());
  function->vectorcall = call_function;
  function->signature = new Signature(*operation, parts);
  return object;
}

nb::object call_with_dict(const Operation& operation, const nb::dict& request) {
  std::array<Given, kMostArguments> given;
  std::size_t count = 0;
  for (const auto [name, value] : request)
    given.at(count++) = {&operation.option(nb::cast<std::string_view>(name)), value.ptr()};
  return surviving_exit([&] { return operation.call({given.data(), count}, Caller::adapters); });
}

}  // namespace

const Option& Operation::option(std::string_view wanted) const {
  for (const Option& one : options) {
    if (one.name == wanted) return one;
  }
  core::fail<TypeError>(name, " has no option ", wanted);
}

void bind_operations(nb::module_& module) {
  const nb::handle type = module.attr("Function") = new_function_type();
  module.def("function", [type](std::string_view operation, const nb::kwargs& parts) {
    return new_function(type, operation, parts);
  });
  for (const Operation& operation : operations()) {
    module.def(operation.name, [&operation](const nb::dict& request) {
      return call_with_dict(operation, request);
    });
  }
}

}  // namespace argpeak::python
