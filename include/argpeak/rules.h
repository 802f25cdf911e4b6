// The options that decide which element wins a comparison: the order, the treatment of NaNs, and
// the rule for ties. docs/semantics.md defines them in full.
#pragma once

#include <cstdint>

namespace argpeak {

/// Says which element is the best. absmax and absmin compare absolute values.
enum class Order : std::uint8_t { max, min, absmax, absmin };

/// Says what a NaN in the input does.
enum class Nan : std::uint8_t {
  /// A NaN beats every number.
  propagate,
  /// NaNs are ignored. If all the elements that compete for a result are NaNs, the result's index
  /// is -1. Its value is then NaN for a reduction or a pooling. For topk and kth it is the value
  /// that loses to all others, such as -inf for Order::max.
  omit,
};

/// Says which of several equal elements wins: the one with the lowest index (first) or the highest
/// (last).
enum class Ties : std::uint8_t { first, last };

}  // namespace argpeak
