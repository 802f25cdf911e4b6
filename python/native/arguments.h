// Python's arguments as the library's types. Only the spelling is checked here, not the meaning.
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

/// Classes and functions of Python's, which are never released.
struct Classes {
  nb::handle axis_error;
  nb::handle values_and_indices;
  nb::handle min_max;
  nb::handle peaks;
  nb::handle probabilities_and_indices;
  nb::handle values_and_ranks;
  nb::handle draw_uniform;
  /// In Over's order.
  std::array<nb::handle, std::variant_size_v<Over>> set_forms;
};

void import_classes();
const Classes& classes();

/// Whether a user's argument means just what is read here, and so needs no adapter in Python.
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

/// Of an ndarray, a plain tensor, a Tensor, a DLPack capsule, or a capsule and the Queue for it.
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
/// None leaves the default, which is the rule of NumPy and PyTorch.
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
