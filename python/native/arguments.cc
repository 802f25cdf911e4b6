// Converts the Python arguments of a call to the C++ library's types. Each convert() overload
// stores one value in `field`, or throws an error that mentions the argument's `name`. An argument
// is "plain" if this module can read it directly. Any other is first adapted by argpeak's Python
// code.

#include "arguments.h"

#include <cmath>
#include <string_view>

#include "argpeak/errors.h"
#include "dlpack.h"
#include "errors.h"
#include "interpreter.h"
#include "numpy.h"
#include "tensors.h"

namespace argpeak::python {
namespace {

/// Converts a sequence or an array to a tuple, and gives nothing for other values and for strings.
/// Python does not count a tensor as a sequence, so this takes whatever can be subscripted, except
/// a dict.
std::optional<nb::tuple> as_tuple(nb::handle value) {
  const bool has_items = PySequence_Check(value.ptr()) != 0 || PyMapping_Check(value.ptr()) != 0;
  if (!has_items || PyUnicode_Check(value.ptr()) || PyDict_Check(value.ptr())) return std::nullopt;
  if (PyObject* tuple = PySequence_Tuple(value.ptr())) return nb::steal<nb::tuple>(tuple);
  clear_conversion_error();
  return std::nullopt;
}

std::optional<Dims> as_integers(nb::handle value) {
  const auto entries = as_tuple(value);
  if (!entries) return std::nullopt;
  Dims integers;
  for (const nb::handle entry : *entries) {
    const auto integer = as_integer(entry);
    if (!integer) return std::nullopt;
    integers.push_back(*integer);
  }
  return integers;
}

/// Converts a sequence of numbers. It gives nothing if `value` is not a sequence, and throws if the
/// sequence holds anything but numbers.
std::optional<std::vector<double>> as_numbers(const char* name, nb::handle value) {
  // PyTorch warns if the entries of a tensor that requires a gradient are read one at a time.
  const auto entries = as_tuple(is_tensor(value) ? value.attr("tolist")() : nb::borrow(value));
  if (!entries) return std::nullopt;
  std::vector<double> numbers;
  for (const nb::handle entry : *entries) {
    if (as_tuple(entry)) core::fail<ValueError>(name, " must have one axis, but is ", shown(value));
    convert(core::message(name, "[", numbers.size(), "]").c_str(), entry, numbers.emplace_back());
  }
  return numbers;
}

Classes imported;

/// Tells which class a value of the option `over` has: Blocks, Offsets, Labels and so on. The
/// result is the index of the matching alternative in the std::variant Over, or 0 if there is none.
std::size_t form_of(nb::handle value) {
  std::size_t form = imported.set_forms.size() - 1;
  while (form > 0 && !nb::isinstance(value, imported.set_forms[form])) --form;
  return form;
}

template <typename T>
T attribute(nb::handle owner, const char* name) {
  T field{};
  convert(name, nb::getattr(owner, name), field);
  return field;
}

}  // namespace

void import_classes() {
  const auto find = [](const char* module, const char* name) {
    return nb::getattr(nb::module_::import_(module), name).release();
  };
  imported = {find("numpy.exceptions", "AxisError"),
              find("argpeak._types", "ValuesAndIndices"),
              find("argpeak._types", "MinMax"),
              find("argpeak._types", "Peaks"),
              find("argpeak._types", "ProbabilitiesAndIndices"),
              find("argpeak._types", "ValuesAndRanks"),
              find("argpeak._calls.draws", "uniform"),
              {nb::handle(), find("argpeak._sets", "Blocks"), find("argpeak._sets", "Offsets"),
               find("argpeak._sets", "Labels"), find("argpeak._sets", "Rolling"),
               find("argpeak._sets", "Running"), find("argpeak._sets", "Ranges")}};
}

const Classes& classes() { return imported; }

bool is_plain_array(nb::handle value) { return is_plain_ndarray(value) || is_plain_tensor(value); }

bool is_plain_setting(nb::handle value) {
  return PyFloat_Check(value.ptr()) || PyLong_Check(value.ptr()) || is_plain_array(value);
}

bool is_plain_over(nb::handle value) {
  const std::size_t place = form_of(value);
  // A subclass of Offsets, Labels and so on is not plain. It could return a new array each time an
  // attribute is read, and that array would be freed while our view still pointed into it.
  if (place != 0 && !value.type().is(imported.set_forms[place])) return false;
  const auto form = static_cast<core::SetForm>(place);
  if (form == core::SetForm::offsets) return is_plain_array(nb::getattr(value, "bounds"));
  if (form == core::SetForm::rolling) return nb::getattr(value, "on").is_none();
  if (form == core::SetForm::ranges)
    return is_plain_array(nb::getattr(value, "starts")) &&
           is_plain_array(nb::getattr(value, "stops"));
  return form != core::SetForm::labels || is_plain_array(nb::getattr(value, "labels"));
}

bool are_plain_outputs(nb::handle value) {
  if (!nb::isinstance<nb::tuple>(value)) return is_plain_ndarray(value);
  return nb::len(value) == 2 && is_plain_ndarray(value[0]) && is_plain_ndarray(value[1]);
}

MutableView view_of(const char* name, nb::handle array, bool to_write) {
  if (is_ndarray(array)) return view_of_ndarray(name, array, to_write);
  if (is_tensor(array)) return view_of_tensor(array);
  if (nb::isinstance<Tensor>(array)) return nb::cast<const Tensor&>(array);
  if (!nb::isinstance<nb::tuple>(array)) return view_of_capsule(name, array, to_write, {});
  return view_of_capsule(name, array[0], to_write, nb::cast<const Queue&>(array[1]));
}

std::optional<std::int64_t> as_integer(nb::handle value) {
  if (PyBool_Check(value.ptr()) || PyIndex_Check(value.ptr()) == 0) return std::nullopt;
  const std::int64_t integer = PyLong_AsLongLong(value.ptr());
  if (integer != -1 || PyErr_Occurred() == nullptr) return integer;
  clear_conversion_error();
  return std::nullopt;
}

std::string text_of(nb::handle value) {
  const nb::bytes text(nb::str(value).attr("encode")("utf-8", "backslashreplace"));
  return {text.c_str(), text.size()};
}

std::size_t place_among(const char* name, nb::handle value, std::span<const char* const> names) {
  for (std::size_t i = 0; i < names.size() && PyUnicode_Check(value.ptr()); ++i) {
    if (PyUnicode_CompareWithASCIIString(value.ptr(), names[i]) == 0) return i;
  }
  core::fail_choice(name, names, shown(value));
}

void convert(const char* name, nb::handle value, Nan& field) {
  if (!value.is_none()) field = static_cast<Nan>(place_among(name, value, core::kNames<Nan>));
}

void convert(const char* name, nb::handle value, core::Returns& field) {
  static constexpr std::array kNames{"values", "indices", "values_and_indices", "both_values",
                                     "both_indices"};
  field = static_cast<core::Returns>(place_among(name, value, kNames));
}

void convert(const char* name, nb::handle value, bool& field) {
  const int truth = PyUnicode_Check(value.ptr()) ? -1 : PyObject_IsTrue(value.ptr());
  field = truth == 1;
  if (truth >= 0) return;
  clear_conversion_error();
  core::fail<ValueError>(name, " must be True or False, not ", shown(value));
}

void convert(const char* name, nb::handle value, Flag& field) {
  bool truth = false;
  convert(name, value, truth);
  field = truth;
}

void convert(const char* name, nb::handle value, std::int64_t& field) {
  const auto integer = as_integer(value);
  field = integer.value_or(0);
  if (integer) return;
  const std::string problem =
      core::message(name, " must be one 64-bit integer, not ", shown(value));
  if (std::string_view(name) == "axis") throw AxisError(problem);
  throw ValueError(problem);
}

void convert(const char* name, nb::handle value, double& field) {
  const KeepingSubnormals keeping;
  field = PyFloat_AsDouble(value.ptr());
  if (PyErr_Occurred() == nullptr) return;
  clear_conversion_error();
  core::fail<ValueError>(name, " must be one number, not ", shown(value));
}

/// Converts a threshold that will be compared with the array's elements. An integer that fits 64
/// bits is kept exact, because rounding it to a double could change such a comparison. Any other
/// number is refused unless a double holds it exactly.
void convert(const char* name, nb::handle value, Number& field) {
  const KeepingSubnormals keeping;
  std::uint64_t large = 0;
  if (const auto integer = as_integer(value)) {
    field = static_cast<Number>(*integer);
  } else if (const nb::object index = nb::steal(PyNumber_Index(value.ptr()));
             index.is_valid() && nb::try_cast(index, large)) {
    field = static_cast<Number>(large);
  } else {
    clear_conversion_error();
    const double number = PyFloat_AsDouble(value.ptr());
    field = number;
    if (PyErr_Occurred() == nullptr && (std::isnan(number) || nb::float_(number).equal(value)))
      return;
    clear_conversion_error();
    core::fail<ValueError>(
        name, " must be None or one number that a float64 or a 64-bit integer holds, not ",
        shown(value));
  }
}

void convert(const char* name, nb::handle value, Quantiles& field) {
  if (auto list = as_numbers(name, value)) {
    field = *std::move(list);
    return;
  }
  double q = 0;
  convert(name, value, q);
  field = q;
}

void convert(const char* name, nb::handle value, Rectangle& field) {
  if (value.is_none()) return;
  auto numbers = as_numbers(name, value);
  if (!numbers) core::fail<ValueError>(name, " must be a sequence of numbers, not ", shown(value));
  field = *std::move(numbers);
}

void convert(const char* name, nb::handle value, Setting& field) {
  if (is_ndarray(value) || is_tensor(value)) {
    field = View(view_of(name, value));
  } else if (PyBool_Check(value.ptr())) {
    core::fail<ValueError>(name, " must be a number or an array, not ", shown(value));
  } else if (!value.is_none()) {
    double number = 0;
    convert(name, value, number);
    field = number;
  }
}

void convert(const char* name, nb::handle value, Axes& field) {
  if (value.is_none()) return;
  const auto single = as_integer(value);
  const auto listed = single ? Dims(*single) : as_integers(value);
  if (!listed) {
    core::fail<AxisError>(
        name, " must be None, an integer within x's rank or a tuple of them, not ", shown(value));
  }
  field = *listed;
}

void convert(const char* name, nb::handle value, PerAxis& field) {
  // A tensor of one element can also be read as an integer, so try to read a list first.
  if (const auto listed = as_integers(value); listed && !listed->empty()) {
    field = *listed;
  } else if (const auto all = as_integer(value)) {
    field = *all;
  } else {
    core::fail<ValueError>(name, " must be a 64-bit integer, or one for each spatial axis, not ",
                           shown(value));
  }
}

void convert(const char* name, nb::handle value, Padding& field) {
  if (const auto all = as_integer(value)) {
    field = *all;
    return;
  }
  if (PyUnicode_Check(value.ptr())) {
    Padding::Form form{};
    convert(name, value, form);
    if (form != Padding::Form::listed)
      field = form == Padding::Form::same ? Padding::same() : Padding::same_lower();
    return;
  }
  const auto entries = as_tuple(value);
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
    core::fail<ValueError>(name,
                           " must be an integer, an integer or (before, after) for each axis, ",
                           "'valid', 'same' or 'same_lower', not ", shown(value));
  }
  field = Padding::listed(before, after);
}

void convert(const char* name, nb::handle value, DType& field) {
  field = dtype_of_numpy(name, as_numpy_dtype(value));
}

void convert(const char* /*name*/, nb::handle value, Device& field) {
  field = Device(text_of(value));
}

void convert(const char* /*name*/, nb::handle value, Over& field) {
  if (value.is_none()) return;
  switch (static_cast<core::SetForm>(form_of(value))) {
    case core::SetForm::blocks:
      field = Blocks{attribute<std::int64_t>(value, "n")};
      return;
    case core::SetForm::offsets:
      field = Offsets{attribute<Input>(value, "bounds").view()};
      return;
    case core::SetForm::labels:
      field = Labels{attribute<Input>(value, "labels").view(),
                     attribute<std::optional<std::int64_t>>(value, "count")};
      return;
    case core::SetForm::rolling:
      field = Rolling{attribute<std::int64_t>(value, "n"), attribute<bool>(value, "center")};
      return;
    case core::SetForm::running:
      field = Running{};
      return;
    case core::SetForm::ranges:
      field =
          Ranges{attribute<Input>(value, "starts").view(), attribute<Input>(value, "stops").view()};
      return;
  }
  core::fail<ValueError>(
      "over must be None, Blocks(n), Offsets(bounds), Labels(labels), Ranges(starts, stops), "
      "Rolling(n) or Running(), not ",
      text_of((value.is_type() ? value : value.type()).attr("__name__")));
}

void convert(const char* name, nb::handle value, std::optional<View>& field) {
  if (!value.is_none()) field = view_of(name, value);
}

void convert(const char* name, nb::handle value, Input& field) {
  field.array = value;
  field.view_.emplace(view_of(name, value));
}

void convert(const char* /*name*/, nb::handle value, nb::handle& field) {
  if (!value.is_none()) field = value;
}

}  // namespace argpeak::python
