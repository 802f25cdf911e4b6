// Python's arguments as the library's types. Only the spelling is checked here, not the meaning.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <initializer_list>
#include <optional>

#include "argpeak/reduce.h"
#include "argpeak/window.h"

namespace argpeak::python {

namespace nb = nanobind;

/// Of an ndarray, a Tensor, a DLPack capsule, or a capsule and the Queue for it.
MutableView view_of(const char* name, nb::handle array, bool to_write = false);

/// Empty unless `value` is an integer, of any library, that fits 64 bits. A bool is not one.
std::optional<std::int64_t> as_integer(nb::handle value);

/// Empty unless `value` is a sequence, but not a string.
std::optional<nb::tuple> as_tuple(nb::handle value);
std::optional<Dims> as_integers(nb::handle value);

/// The place of `value` among `names`.
std::size_t place_among(const char* argument, nb::handle value,
                        std::initializer_list<const char*> names);

/// For an enum whose values count from 0 in the order of `names`.
template <typename Enum>
Enum choice(const char* argument, nb::handle value, std::initializer_list<const char*> names) {
  return static_cast<Enum>(place_among(argument, value, names));
}

Axes axes_of(nb::handle axis);
PerAxis per_axis(const char* argument, nb::handle value);

Layout layout_of(nb::handle layout);
Ties ties_of(nb::handle ties);

/// Of None or a NumPy dtype.
std::optional<DType> index_dtype_of(nb::handle dtype);

std::optional<Device> device_of(nb::handle device);

/// Fills in the options that every comparing operation has, from (nan, ties, index_dtype, device).
template <typename Options>
void set_rules(Options& options, const nb::tuple& rules) {
  options.nan = choice<Nan>("nan", rules[0], {"propagate", "omit"});
  options.ties = ties_of(rules[1]);
  options.index_dtype = index_dtype_of(rules[2]);
  options.device = device_of(rules[3]);
}

}  // namespace argpeak::python
