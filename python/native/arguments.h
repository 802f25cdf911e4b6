// Converts Python's arguments to the library's types. Only their types and spelling are checked
// here; core::check() decides whether the values make sense.
#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>

#include "argpeak/number.h"
#include "argpeak/reduce.h"
#include "core/choices.h"
#include "core/requests.h"

namespace argpeak::python {

namespace nb = nanobind;

/// The Python classes and functions that the module needs. These references are never released.
struct Classes {
  nb::handle axis_error;
  nb::handle values_and_indices;
  nb::handle min_max;
  nb::handle peaks;
  nb::handle probabilities_and_indices;
  nb::handle values_and_ranks;
  nb::handle draw_uniform;
  /// The classes Blocks, Offsets and so on, in the order of the alternatives of the variant Over.
  std::array<nb::handle, std::variant_size_v<Over>> set_forms;
};

void import_classes();
const Classes& classes();

/// These tell whether a user's argument is "plain": one that this module can read directly and get
/// right. Any other first goes through an adapter in Python.
bool is_plain_array(nb::handle value);
bool is_plain_setting(nb::handle value);
bool is_plain_over(nb::handle value);
bool are_plain_outputs(nb::handle value);
inline bool is_none(nb::handle value) { return value.is_none(); }

/// An array argument that must be given.
class Input {
 public:
  const View& view() const { return view_.value(); }  // NOLINT(bugprone-unchecked-optional-access)

  nb::handle array;

 private:
  friend void convert(const char* name, nb::handle value, Input& field);

  std::optional<View> view_;
};

/// Gives a view of `array`. That may be an ndarray, a plain PyTorch tensor, one of our Tensors, a
/// DLPack capsule, or a tuple of a capsule and its Queue. `name` is the argument's name, for
/// messages.
MutableView view_of(const char* name, nb::handle array, bool to_write = false);

/// Converts an integer of any library. The result is empty if `value` is not an integer, does not
/// fit 64 bits, or is a bool.
std::optional<std::int64_t> as_integer(nb::handle value);

/// text_of() gives str(value), and shown() gives repr(value). Characters that UTF-8 cannot encode
/// become backslash escapes.
std::string text_of(nb::handle value);
inline std::string shown(nb::handle value) { return text_of(nb::repr(value)); }

/// Each overload converts `value` and stores it in `field`. If it cannot, it throws an error that
/// mentions the argument `name`.
void convert(const char* name, nb::handle value, bool& field);
void convert(const char* name, nb::handle value, Flag& field);
void convert(const char* name, nb::handle value, std::int64_t& field);
void convert(const char* name, nb::handle value, double& field);
void convert(const char* name, nb::handle value, Number& field);
void convert(const char* name, nb::handle value, Quantiles& field);
void convert(const char* name, nb::handle value, Rectangle& field);
void convert(const char* name, nb::handle value, Setting& field);
void convert(const char* name, nb::handle value, Axes& field);
void convert(const char* name, nb::handle value, PerAxis& field);
void convert(const char* name, nb::handle value, Padding& field);
void convert(const char* name, nb::handle value, DType& field);
void convert(const char* name, nb::handle value, Device& field);
void convert(const char* name, nb::handle value, Over& field);
void convert(const char* name, nb::handle value, std::optional<View>& field);
void convert(const char* name, nb::handle value, Input& field);
void convert(const char* name, nb::handle value, nb::handle& field);
/// None leaves `field` at its default, so that NaN propagates as in NumPy and PyTorch.
void convert(const char* name, nb::handle value, Nan& field);
void convert(const char* name, nb::handle value, core::Returns& field);

std::size_t place_among(const char* name, nb::handle value, std::span<const char* const> names);

template <typename Enum>
  requires std::is_enum_v<Enum>
void convert(const char* name, nb::handle value, Enum& field) {
  field = static_cast<Enum>(place_among(name, value, core::kNames<Enum>));
}

template <typename T>
void convert(const char* name, nb::handle value, std::optional<T>& field) {
  if (!value.is_none()) convert(name, value, field.emplace());
}

}  // namespace argpeak::python
