// Pooling geometry that has been checked: where each window lies, and how indices count.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "argpeak/pool.h"
#include "core/window_axis.h"

namespace argpeak::core {

/// The option that gives the number of spatial axes, with an entry of at least 1 for each.
Dims spatial_sizes(const char* name, const PerAxis& sizes, std::size_t rank);

class Windows {
 public:
  /// Each throws for bad geometry.
  static Windows regular(const Dims& shape, const PoolOptions& options);
  static Windows adaptive(const Dims& shape, const PerAxis& output_size,
                          const PoolOptions& options);
  /// One around each element.
  static Windows centred(const Dims& shape, const PerAxis& window, Layout layout, Index index);

  /// The forward call's windows, from the shape of its result.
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
