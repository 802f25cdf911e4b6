// Where the pooling windows lie along one axis. A tap is one position within a window, so a kernel
// of 3 has three taps. Each tap lies either on an element of the input or in the padding.
// Each window gives one output, so "output i" also means window i. Adaptive pooling has no fixed
// kernel: it is given the number of outputs, and chooses windows that cover the axis.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/arithmetic.h"

namespace argpeak::core {

inline constexpr std::size_t kMaxSpatial = 3;

/// One window along one axis. Tap t lies at the coordinate origin + t * dilation. The taps from
/// `begin` up to, but not including, `end` lie in the input, and the others in the padding.
struct Taps {
  std::int64_t origin;
  std::int64_t begin;
  std::int64_t end;

  bool empty() const { return begin >= end; }
  std::int64_t count() const { return end - begin; }
};

/// The windows along one axis. Every coordinate that they reach is within 2^62 of zero, so the
/// arithmetic here cannot overflow.
struct WindowAxis {
  std::int64_t length = 1;
  std::int64_t outputs = 1;
  /// The number of taps in a window. Adaptive windows vary in length, and none is longer than this.
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  /// The padding in front of the input.
  std::int64_t before = 0;
  /// Whether these are adaptive windows that need their own formula, because `outputs` does not
  /// divide `length`. If it does divide it, adaptive windows are equal and evenly spaced, so they
  /// are described by `kernel` and `stride`, and this is false.
  bool is_adaptive = false;

  std::int64_t span() const { return dilation * (kernel - 1) + 1; }

  Taps taps(std::int64_t output) const {
    if (is_adaptive) {
      const std::int64_t origin = scale_down(output, length, outputs);
      return {origin, 0, scale_up(output + 1, length, outputs) - origin};
    }
    const std::int64_t origin = output * stride - before;
    if (origin >= 0 && origin + span() <= length) return {origin, 0, kernel};
    const auto taps_within = [&](std::int64_t distance) {
      if (distance <= 0) return std::int64_t{0};
      return std::min(kernel, dilation == 1 ? distance : divide_up(distance, dilation));
    };
    return {origin, taps_within(-origin), taps_within(length - origin)};
  }

  /// Whether every window in this range has all its taps in the input. It is always false if
  /// `is_adaptive` is set.
  bool are_whole(Range windows) const {
    return !is_adaptive && windows.begin * stride >= before &&
           (windows.end - 1) * stride - before + span() <= length;
  }

  /// Returns the range of input coordinates that these windows span, without the padding.
  Range reach(Range windows) const {
    if (is_adaptive)
      return {scale_down(windows.begin, length, outputs), scale_up(windows.end, length, outputs)};
    const auto inside = [&](std::int64_t at) { return std::clamp<std::int64_t>(at, 0, length); };
    return {inside(windows.begin * stride - before),
            inside((windows.end - 1) * stride - before + span())};
  }

  /// Returns the outputs whose windows may contain an input element in this range of coordinates.
  /// With dilation, some of those windows may step over the range.
  Range outputs_over(Range coordinates) const;
  /// The outputs whose windows lie wholly in the input.
  Range inner_outputs() const;
  /// Whether some window has all its taps in the padding.
  bool has_empty_window() const;
};

}  // namespace argpeak::core
