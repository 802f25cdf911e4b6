// The rules that choose a winner. docs/semantics.md defines them.
#pragma once

#include <cstdint>

namespace argpeak {

/// Says which element is the best. absmax and absmin compare absolute values.
enum class Order : std::uint8_t { max, min, absmax, absmin };

/// Says what a NaN in the input does.
enum class Nan : std::uint8_t {
  /// A NaN beats every number.
  propagate,
  /// NaNs do not compete. Where there are only NaNs, the index is -1. The value is then NaN for a
  /// reduction or a pooling. For topk and kth it is the order's worst value, such as -inf for max.
  omit,
};

/// Which index wins among equal elements.
enum class Ties : std::uint8_t { first, last };

}  // namespace argpeak
