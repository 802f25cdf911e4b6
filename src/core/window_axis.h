// Where the windows lie along one axis.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/arithmetic.h"

namespace argpeak::core {

inline constexpr std::size_t kMaxSpatial = 3;

/// One window along one axis: tap t lies at origin + t * dilation, and [begin, end) are in the
/// input.
struct Taps {
  std::int64_t origin;
  std::int64_t begin;
  std::int64_t end;

  bool empty() const { return begin >= end; }
  std::int64_t count() const { return end - begin; }
};

/// The windows along one axis. Every coordinate that they reach is within 2^62 of zero.
struct WindowAxis {
  std::int64_t length = 1;
  std::int64_t outputs = 1;
  /// If adaptive, a bound on the windows' lengths.
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t before = 0;
  /// Uneven windows. Even adaptive ones are described as ordinary.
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

  /// Whether these windows are alike, and lie wholly in the input.
  bool are_whole(Range windows) const {
    return !is_adaptive && windows.begin * stride >= before &&
           (windows.end - 1) * stride - before + span() <= length;
  }

  /// The coordinates in the input that these windows span.
  Range reach(Range windows) const {
    if (is_adaptive)
      return {scale_down(windows.begin, length, outputs), scale_up(windows.end, length, outputs)};
    const auto inside = [&](std::int64_t at) { return std::clamp<std::int64_t>(at, 0, length); };
    return {inside(windows.begin * stride - before),
            inside((windows.end - 1) * stride - before + span())};
  }

  /// The outputs whose windows may reach into these coordinates.
  Range outputs_over(Range coordinates) const;
  /// The outputs whose windows lie wholly in the input.
  Range inner_outputs() const;
  bool has_empty_window() const;
};

}  // namespace argpeak::core
