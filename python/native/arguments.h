// Python's arguments as the library's types. Only the spelling is checked here, not the meaning.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "argpeak/number.h"
#include "argpeak/reduce.h"
#include "core/choices.h"
#include "core/requests.h"

namespace argpeak::python {

namespace nb = nanobind;

/// Of an ndarray, a Tensor, a DLPack capsule, or a capsule and the Queue for it.
MutableView view_of(const char* name, nb::handle array, bool to_write = false);

/// Empty unless `value` is an integer, of any library, that fits 64 bits. A bool is not one.
std::optional<std::int64_t> as_integer(nb::handle value);

/// str(value) and repr(value), with escapes for what UTF-8 cannot hold.
std::string text_of(nb::handle value);
inline std::string shown(nb::handle value) { return text_of(nb::repr(value)); }

/// Each converts the argument of that name into `field`, or throws.
void convert(const char* name, nb::handle value, bool& field);
void convert(const char* name, nb::handle value, Flag& field);
void convert(const char* name, nb::handle value, std::int64_t& field);
void convert(const char* name, nb::handle value, double& field);
void convert(const char* name, nb::handle value, Number& field);
void convert(const char* name, nb::handle value, Axes& field);
void convert(const char* name, nb::handle value, PerAxis& field);
void convert(const char* name, nb::handle value, Padding& field);
void convert(const char* name, nb::handle value, DType& field);
void convert(const char* name, nb::handle value, Device& field);
/// From the form's place in Over, and its fields.
void convert(const char* name, nb::handle value, Over& field);
void convert(const char* name, nb::handle value, std::optional<View>& field);

template <typename Enum>
  requires std::is_enum_v<Enum>
void convert(const char* name, nb::handle value, Enum& field) {
  const auto& names = core::kNames<Enum>;
  for (std::size_t i = 0; i < names.size() && PyUnicode_Check(value.ptr()); ++i) {
    field = static_cast<Enum>(i);
    if (PyUnicode_CompareWithASCIIString(value.ptr(), names[i]) == 0) return;
  }
  core::fail_choice(name, names, shown(value));
}

template <typename T>
void convert(const char* name, nb::handle value, std::optional<T>& field) {
  if (!value.is_none()) convert(name, value, field.emplace());
}

/// A call's arguments, by their names in Python.
class Arguments {
 public:
  explicit Arguments(const nb::dict& all);

  /// None if the function has no such argument.
  nb::handle operator[](const char* name) const {
    PyObject* value = find(name);
    return value != nullptr ? value : Py_None;
  }

  bool has(const char* name) const { return find(name) != nullptr; }

  /// The field keeps its default if the function has no such argument.
  template <typename T>
  void read(const char* name, T& field) const {
    if (PyObject* value = find(name)) convert(name, value, field);
  }

  template <typename T>
  T get(const char* name) const {
    T field{};
    read(name, field);
    return field;
  }

  core::Meaning meaning() const { return {get<bool>("is_time"), get<bool>("where_hides")}; }

  /// The options that every comparing operation has.
  template <typename Options>
  void read_rules(Options& options) const {
    read("nan", options.nan);
    read("ties", options.ties);
    read("index_dtype", options.index_dtype);
    read("device", options.device);
  }

 private:
  /// A search by text costs less than making a Python string to look up.
  PyObject* find(std::string_view name) const {
    for (std::size_t i = 0; i < count_; ++i) {
      if (names_[i] == name) return values_[i];
    }
    return nullptr;
  }

  static constexpr std::size_t kMost = 24;
  std::array<std::string_view, kMost> names_;
  std::array<PyObject*, kMost> values_{};
  std::size_t count_ = 0;
};

}  // namespace argpeak::python
