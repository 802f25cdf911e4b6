// Pooling or unpooling as loops over memory, which is all that a back end needs to know of it.
//
// The names are those of the forward pooling. `input` is always the large tensor, even though
// unpooling writes it, and `outputs` are the pooled values and indices, even though unpooling reads
// them. A tap is one position within a window. An element's ordinal is the index that is reported
// for it.
#pragma once

#include <array>
#include <cstdint>

#include "core/buffers.h"
#include "core/key.h"
#include "core/loops.h"
#include "core/window_axis.h"

namespace argpeak::core {

struct SpatialAxis : WindowAxis {
  /// The bytes from one element to the next along this axis, in the input and in each output.
  std::int64_t input_stride = 0;
  std::array<std::int64_t, 2> output_stride{};
  /// These give this axis's share of an index, and at most one of them is not 0. Usually an index
  /// counts input elements, and the share is the element's coordinate times `origin_weight`. With
  /// Index::window it counts taps, and the share is the tap's number times `tap_weight`.
  std::int64_t origin_weight = 0;
  std::int64_t tap_weight = 0;

  /// How much the index grows from one tap of a window to the next.
  std::int64_t tap_step() const { return dilation * origin_weight + tap_weight; }

  /// Returns this axis's share of the index of a tap, which must lie in the input and not in
  /// padding.
  std::int64_t index_of(const Taps& taps, std::int64_t tap) const {
    return origin_weight != 0 ? (taps.origin + tap * dilation) * origin_weight : tap * tap_weight;
  }
};

/// What pooling and unpooling share. Without indices, the second output is absent.
struct WindowPlan : Buffers {
  std::int64_t index_width() const { return outputs[1].width; }

  /// Depth, height and width. With fewer spatial axes, the first of these have length 1. Taps at
  /// either end of the kernel are dropped if they lie in the padding for every window.
  std::array<SpatialAxis, kMaxSpatial> axes{};
  std::size_t spatial_count = 0;
  /// The loops over the batch and channel axes, innermost first. Each runs forwards through the
  /// input.
  Loops planes{};
  Offsets origin{};
  /// Whether an index is a position within its window (Index::window), rather than in the input.
  bool counts_taps = false;
  std::int64_t largest_index = 0;
};

struct PoolPlan : WindowPlan {
  /// If the rule's `zeros_tie` is set, each value must have the exact bits of the element that
  /// wins, even if no indices are wanted.
  const KeyRule* key;
  Ties ties;
};

/// What unpooling does where several windows have the same winner: max_unpool keeps the last
/// window's value, and a gradient adds them up.
enum class Overlap : std::uint8_t { keep_last, add };

struct UnpoolPlan : WindowPlan {
  Overlap overlap;
  /// The index that marks a window with no winner, as load_index() reads it. That is -1, or an
  /// unsigned type's highest value if no real index can be that high.
  std::int64_t missing_index;
  /// Whether the library allocated the result. If so, nobody sees it when the call is refused, so
  /// the indices may be checked while it is written rather than beforehand.
  bool is_result_new;
};

}  // namespace argpeak::core
