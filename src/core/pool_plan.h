// The plans of pooling and unpooling. A plan describes a call as loops over memory (see loops.h),
// which is all that a back end needs to know of the call.
//
// Both plans use the names of the forward pooling. `input` is always the large tensor, even though
// unpooling writes it, and `outputs` are the pooled values and indices, even though unpooling reads
// them. A tap is one position within a window, so a 3 x 3 window has nine taps. A window's winner
// is its best element. The `ordinal` field of the loops' offsets adds up to the index that is
// reported for an element.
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
  /// A reported index is a flat position, which is a sum with one term, or share, for each axis.
  /// Usually the index is a position in the input, and this axis's share is the element's
  /// coordinate times `origin_weight`. With Index::window the index is a position in the window,
  /// and the share is the tap's number times `tap_weight`. The weight that does not apply is 0.
  std::int64_t origin_weight = 0;
  std::int64_t tap_weight = 0;

  /// How much the index grows from one tap of a window to the next.
  std::int64_t tap_step() const { return dilation * origin_weight + tap_weight; }

  /// Returns this axis's term of the index that is reported for tap number `tap` of the window
  /// `taps`. The tap must lie on an input element, not in the padding.
  std::int64_t index_of(const Taps& taps, std::int64_t tap) const {
    return origin_weight != 0 ? (taps.origin + tap * dilation) * origin_weight : tap * tap_weight;
  }
};

/// The fields that the plans of pooling and unpooling share. outputs[0] holds the pooled values,
/// and outputs[1] the indices. In a pooling without indices, outputs[1] has no memory and the width
/// 0.
struct WindowPlan : Buffers {
  std::int64_t index_width() const { return outputs[1].width; }

  /// The depth, height and width axes. A 2-D pooling has a depth of length 1, and a 1-D pooling a
  /// height of length 1 too. A kernel here may be shorter than the caller's, because taps at either
  /// end are dropped if they lie in the padding for every window.
  std::array<SpatialAxis, kMaxSpatial> axes{};
  std::size_t spatial_count = 0;
  /// The loops over the batch and channel axes, innermost first. Each iteration reaches one plane,
  /// which is pooled on its own. Each loop moves towards higher addresses in the input.
  Loops planes{};
  Offsets origin{};
  /// Whether an index is a position within its window (Index::window), rather than in the input.
  bool counts_taps = false;
  std::int64_t largest_index = 0;
};

struct PoolPlan : WindowPlan {
  /// The rule by which elements are compared (see key.h). If `key->zeros_tie` is set, the back end
  /// must report the exact bits of the element that wins, such as the sign of a zero, even if no
  /// indices are wanted.
  const KeyRule* key;
  Ties ties;
};

/// What unpooling does where several windows have the same winner: max_unpool keeps the last
/// window's value, and a gradient adds them up.
enum class Overlap : std::uint8_t { keep_last, add };

struct UnpoolPlan : WindowPlan {
  Overlap overlap;
  /// The value in the indices array that means "this window had no winner", after load_index() has
  /// widened it to 64 bits. It is -1 for a signed type. For an unsigned type it is the highest
  /// value, such as 255 for uint8, provided that no real index can be that high; otherwise it is
  /// -1.
  std::int64_t missing_index;
  /// Whether the library allocated the result. If so, the caller never sees the result of a call
  /// that throws. The back end may then check the indices while it writes, rather than in a pass
  /// beforehand.
  bool is_result_new;
};

}  // namespace argpeak::core
