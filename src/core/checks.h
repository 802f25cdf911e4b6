// Argument checks that every operation shares. Each throws TypeError, ValueError or AxisError.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "argpeak/rules.h"
#include "argpeak/tensor.h"

namespace argpeak::core {

/// The caller's outputs, or none when they are yet to be allocated.
using Outputs = std::span<const MutableView* const>;

inline const View* second_of(Outputs outputs) { return outputs.size() == 2 ? outputs[1] : nullptr; }

/// The outputs' strides along one of their axes.
inline std::array<std::int64_t, 2> strides_at(Outputs outputs, std::size_t axis) {
  return {outputs[0]->strides()[axis], outputs.size() == 2 ? outputs[1]->strides()[axis] : 0};
}

/// "out", or "out[i]" for one of a pair.
const char* output_name(Outputs outputs, std::size_t i);

void check_rules(Nan nan, Ties ties);

/// The axis counted from the front.
std::size_t checked_axis(std::int64_t axis, std::size_t rank);

/// From `least` to the length of that axis or, without one, of all.
std::int64_t checked_k(std::int64_t k, std::int64_t least, std::int64_t length,
                       std::optional<std::size_t> axis);

/// Checks that indices up to `largest`, and -1 if `may_be_missing`, fit the type `argument` names.
void check_index_dtype(const char* argument, DType dtype, std::int64_t largest,
                       bool may_be_missing);

/// An input on a device runs there.
void check_device(const std::optional<Device>& device, const View& x);
void check_is_with(const View& x, const char* name, const View& view);
void check_apart(Outputs outputs, const char* input_name, const View& input);

/// The shape and types of a request's results.
struct Results {
  /// Each adds a result, and checks the caller's output for it if there is one.
  void add_values(const View& x, DType dtype, Outputs outputs);
  /// Their type is `requested`, else the output's own, else int64.
  void add_indices(const View& x, std::optional<DType> requested, std::int64_t largest,
                   bool may_be_missing, Outputs outputs);

  /// The strides that a new result gets. None means C order.
  Dims strides(const View& x, std::size_t result) const;

  Dims shape;
  bool follow_input = false;
  std::size_t count = 0;
  std::array<DType, 2> dtypes{};
};

}  // namespace argpeak::core
