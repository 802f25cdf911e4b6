// Argument checks that every operation shares. Each throws TypeError, ValueError or AxisError. x is
// the call's input array, and the outputs are the one or two arrays that receive its results.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "argpeak/rules.h"
#include "argpeak/tensor.h"

namespace argpeak::core {

/// The views that the results will be written to. The span is empty if the caller has passed no
/// outputs, and the library has yet to allocate them.
using Outputs = std::span<const MutableView* const>;

inline const View* second_of(Outputs outputs) { return outputs.size() == 2 ? outputs[1] : nullptr; }

/// Returns each output's stride along one of its axes, with 0 for an absent second output.
inline std::array<std::int64_t, 2> strides_at(Outputs outputs, std::size_t axis) {
  return {outputs[0]->strides()[axis], outputs.size() == 2 ? outputs[1]->strides()[axis] : 0};
}

/// Returns the name of output i for an error message: "out", or "out[0]" or "out[1]" of a pair.
const char* output_name(Outputs outputs, std::size_t i);

void check_rules(Nan nan, Ties ties);

/// Checks that the axis exists, and returns it counted from the front: -1 becomes rank - 1.
std::size_t checked_axis(std::int64_t axis, std::size_t rank);

/// Checks that k is from `least` to `length`, and returns k. `axis` only affects the error message,
/// which describes `length` as "the length of axis N" if `axis` is given, and otherwise as "the
/// size of x".
std::int64_t checked_k(std::int64_t k, std::int64_t least, std::int64_t length,
                       std::optional<std::size_t> axis);

/// Checks that the integer type `dtype` can hold every index up to `largest`. `may_be_missing` says
/// that a result may have no winning element. Its index is then -1, which an unsigned type stores
/// as its highest value, so real indices must stay below that value. `argument` is the name that
/// the error message uses.
void check_index_dtype(const char* argument, DType dtype, std::int64_t largest,
                       bool may_be_missing);

/// Checks the option `device`. If x is already on a GPU, the call runs there, so the option must
/// not name a different device. If x is on the host, any device is accepted.
void check_device(const std::optional<Device>& device, const View& x);
/// Checks that the argument `view` is on the same device and queue as x.
void check_is_with(const View& x, const char* name, const View& view);
/// Checks that no output shares memory with `input`.
void check_apart(Outputs outputs, const char* input_name, const View& input);

/// The shape and element types of a call's one or two results, from which they can be allocated.
struct Results {
  /// Appends a result of that type. If the caller has passed an output for it, this checks that the
  /// output's device, shape and type are right, and that its elements do not overlap.
  void add_values(const View& x, DType dtype, Outputs outputs);
  /// Appends a result that holds indices, with the checks of add_values() and check_index_dtype().
  /// Its type is `requested` if that is given, or else the type of the caller's output, or else
  /// int64.
  void add_indices(const View& x, std::optional<DType> requested, std::int64_t largest,
                   bool may_be_missing, Outputs outputs);

  /// Returns the strides with which to allocate a result. An empty list means C order.
  Dims strides(const View& x, std::size_t result) const;

  Dims shape;
  /// Whether new results have their axes in the same memory order as the input, rather than C
  /// order.
  bool follow_input = false;
  std::size_t count = 0;
  std::array<DType, 2> dtypes{};
};

}  // namespace argpeak::core
