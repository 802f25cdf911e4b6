// Pooling or unpooling as loops over memory, which is all that a back end needs to know of it.
//
// The input is the large tensor, also when unpooling writes it, and the outputs are the pooled
// values and indices. An element's ordinal is its index.
#pragma once

#include <array>
#include <cstdint>

#include "core/buffers.h"
#include "core/key.h"
#include "core/loops.h"
#include "core/window_axis.h"

namespace argpeak::core {

struct SpatialAxis : WindowAxis {
  /// Bytes from one element to the next.
  std::int64_t input_stride = 0;
  std::array<std::int64_t, 2> output_stride{};
  /// A window's index is ordinal + the sum over the axes of origin_weight * origin + tap_weight *
  /// tap.
  std::int64_t origin_weight = 0;
  std::int64_t tap_weight = 0;

  /// How much the index grows from one tap of a window to the next.
  std::int64_t tap_step() const { return dilation * origin_weight + tap_weight; }

  /// The part of an index that this axis adds, for a tap that is in the input.
  std::int64_t index_of(const Taps& taps, std::int64_t tap) const {
    return origin_weight != 0 ? (taps.origin + tap * dilation) * origin_weight : tap * tap_weight;
  }
};

/// What pooling and unpooling share. Without indices, the second output is absent.
struct WindowPlan : Buffers {
  std::int64_t index_width() const { return outputs[1].width; }

  /// Depth, height and width. Missing axes come first, with length 1. Taps that no window has in
  /// the input are dropped.
  std::array<SpatialAxis, kMaxSpatial> axes{};
  std::size_t spatial_count = 0;
  /// The other axes, innermost first, forwards through the input.
  Loops planes{};
  Offsets origin{};
  bool counts_taps = false;
  std::int64_t largest_index = 0;
};

struct PoolPlan : WindowPlan {
  /// If its zeros tie, values are the winning elements, with or without indices.
  const KeyRule* key;
  Ties ties;
};

/// What happens where windows share a winner.
enum class Overlap : std::uint8_t { keep_last, add };

struct UnpoolPlan : WindowPlan {
  Overlap overlap;
  /// How -1 reads, once the index is extended to 64 bits by its own type's rule.
  std::int64_t missing_index;
  /// Nobody sees the result of a refused call, so indices may be checked as it is written.
  bool is_result_new;
};

}  // namespace argpeak::core
