// Pooling geometry that has been checked: where each window lies, and how indices count.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "argpeak/pool.h"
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

  /// The outputs whose windows may reach into these coordinates.
  Range outputs_over(Range coordinates) const;
  /// The outputs whose windows lie wholly in the input.
  Range inner_outputs() const;
  bool has_empty_window() const;
};

class Windows {
 public:
  /// Each throws for bad geometry.
  static Windows regular(const Dims& shape, const PoolOptions& options);
  static Windows adaptive(const Dims& shape, const PerAxis& output_size,
                          const AdaptivePoolOptions& options);
  /// One around each element.
  static Windows centred(const Dims& shape, const PerAxis& window, Layout layout, Index index);

  /// The forward call's windows, from the shape of its result.
  static Windows regular_behind(const Dims& pooled, const PerAxis& input_size,
                                const PoolOptions& options);
  static Windows adaptive_behind(const Dims& pooled, const PerAxis& input_size,
                                 const AdaptivePoolOptions& options);

  const Dims& input_shape() const { return input_shape_; }
  const Dims& pooled_shape() const { return pooled_shape_; }
  std::size_t first_spatial() const { return first_spatial_; }
  std::size_t spatial_count() const { return spatial_count_; }
  const WindowAxis& axis(std::size_t spatial) const { return axes_[spatial]; }
  Index index() const { return index_; }

  /// How much a step along an axis of the input adds to an index: a tap, for Index::window.
  std::int64_t index_weight(std::size_t axis) const;
  /// Throws ValueError if the window's taps are too many to number.
  std::int64_t largest_index() const;
  bool has_empty_window() const;

 private:
  /// `sizes` is the option whose length gives the number of spatial axes.
  Windows(const Dims& shape, const char* option, const PerAxis& sizes, Layout layout, Index index);

  bool counts(std::size_t axis) const;
  Dims shape_with(const char* option, const PerAxis& lengths, std::int64_t least) const;
  Dims spatial_lengths(const Dims& shape) const;

  Dims input_shape_;
  Dims pooled_shape_;
  std::size_t first_spatial_;
  std::size_t spatial_count_;
  Layout layout_;
  Index index_;
  std::array<WindowAxis, kMaxSpatial> axes_{};
};

}  // namespace argpeak::core
