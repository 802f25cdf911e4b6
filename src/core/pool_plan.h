// Pooling or unpooling as loops over memory, which is all that a back end needs to know of it.
//
// In the Offsets, `input` is in the large tensor, also when unpooling writes it; `output` is in the
// pooled values and indices; and `ordinal` is the index.
#pragma once

#include <array>
#include <cstdint>

#include "core/loops.h"
#include "core/pooling.h"

namespace argpeak::core {

struct SpatialAxis : WindowAxis {
  /// Bytes from one element to the next.
  std::int64_t input_stride = 0;
  std::array<std::int64_t, 2> output_stride{};
  /// A window's index is ordinal + the sum over the axes of origin_weight * origin + tap_weight *
  /// tap.
  std::int64_t origin_weight = 0;
  std::int64_t tap_weight = 0;

  /// The part of an index that this axis adds, for a tap that is in the input.
  std::int64_t index_of(const Taps& taps, std::int64_t tap) const {
    return origin_weight != 0 ? (taps.origin + tap * dilation) * origin_weight : tap * tap_weight;
  }
};

struct PoolPlan {
  PoolPlan(const Pooling& pooling, Outputs outputs);
  PoolPlan(const Unpooling& unpooling, const View& out);

  /// Depth, height and width. Missing axes come first, with length 1. Taps that no window has in
  /// the input are dropped.
  std::array<SpatialAxis, kMaxSpatial> axes;
  /// The other axes, innermost first, forwards through the input.
  Loops planes;
  Offsets origin{};
  /// 0 without indices.
  std::int64_t index_width = 0;
  bool counts_taps = false;

 private:
  PoolPlan(const Windows& windows, const View& input, const View& values, const View* indices);
};

}  // namespace argpeak::core
