// Checks a pooling's options against its input's shape, and works out where each window lies and
// how the reported indices are numbered. The spatial axes are the 1 to 3 axes along which windows
// slide. A tap is one position within a window. An index is a flat position in C order, within a
// plane, a sample, the whole input or the window, as the option `index` chooses (see
// argpeak/window.h).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "argpeak/pool.h"
#include "core/window_axis.h"

namespace argpeak::core {

/// Checks an option such as `size`, which has an entry for each spatial axis, and returns the
/// entries. Each must be at least 1. If the option is one integer rather than a list, the number of
/// spatial axes is inferred from `rank`, the input's number of axes.
Dims spatial_sizes(const char* name, const PerAxis& sizes, std::size_t rank);

class Windows {
 public:
  /// These make the windows of an ordinary and of an adaptive pooling. Both throw for bad geometry.
  static Windows regular(const Dims& shape, const PoolOptions& options);
  static Windows adaptive(const Dims& shape, const PerAxis& output_size,
                          const PoolOptions& options);
  /// Makes a window centred on each element, as find_peaks needs.
  static Windows centred(const Dims& shape, const PerAxis& window, Layout layout, Index index);

  /// For unpooling and gradients: these work out the forward pooling's windows from the shape of
  /// its result and the spatial lengths of its input.
  static Windows regular_behind(const Dims& pooled, const PerAxis& input_size,
                                const PoolOptions& options);
  static Windows adaptive_behind(const Dims& pooled, const PerAxis& input_size,
                                 const PoolOptions& options);

  const Dims& input_shape() const { return input_shape_; }
  const Dims& pooled_shape() const { return pooled_shape_; }
  std::size_t first_spatial() const { return first_spatial_; }
  std::size_t spatial_count() const { return spatial_count_; }
  const WindowAxis& axis(std::size_t spatial) const { return axes_[spatial]; }
  Index index() const { return index_; }

  /// Returns how much an index grows with one step along an axis of the input. For Index::window
  /// the step is from one tap of the window to the next.
  std::int64_t index_weight(std::size_t axis) const;
  /// Returns the highest index that can be reported. For Index::window, it throws ValueError if a
  /// window has 2^63 taps or more, since their count would overflow.
  std::int64_t largest_index() const;
  bool has_empty_window() const;

 private:
  /// `sizes` is the option whose length tells the number of spatial axes, and `option` is its name.
  Windows(const Dims& shape, const char* option, const PerAxis& sizes, Layout layout, Index index);

  /// Whether an element's coordinate along this axis contributes to its reported index. For
  /// example, with Index::plane only the spatial axes do.
  bool counts(std::size_t axis) const;
  /// Returns the input's shape with its spatial lengths replaced by `lengths`.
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
