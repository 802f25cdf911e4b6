// Lists the windows that cover each point (pixel) of an unpooled result, for the method in
// pixels.cc. Unpooling puts each window's value back at the element that the window's index names.
// That method builds a pixel by looking at every window that covers it, and taking the values whose
// index names the pixel.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/pool_plan.h"

namespace argpeak::cpu {

/// For one axis, lists the windows that cover each coordinate in a range.
class Covers {
 public:
  /// One window that covers one coordinate. `values` and `indices` are this axis's part of the
  /// window's byte offsets in the pooled values and indices. `index` is this axis's part of the
  /// index that names the covered coordinate. Adding up the parts of all the axes gives the whole
  /// offsets and the whole index.
  struct Window {
    std::int64_t values;
    std::int64_t indices;
    std::int64_t index;
  };

  /// Returns an upper bound on the number of windows that cover any one coordinate.
  static std::int64_t most(const core::WindowAxis& axis) {
    if (axis.is_adaptive) return axis.outputs <= axis.length ? 2 : axis.outputs;
    return std::min({core::divide_up(axis.span(), axis.stride), axis.kernel, axis.outputs});
  }

  void list(const core::SpatialAxis& axis, core::Range coordinates) {
    if (coordinates == listed_) return;
    listed_ = coordinates;
    most_ = most(axis);
    counts_.assign(coordinates.size(), 0);
    windows_.resize(coordinates.size() * most_);
    const core::Range outputs = axis.outputs_over(coordinates);
    for (std::int64_t window = outputs.begin; window < outputs.end; ++window) {
      const core::Taps taps = axis.taps(window);
      const std::int64_t start = taps.origin - coordinates.begin;
      std::int64_t tap =
          std::max(taps.begin, start < 0 ? core::divide_up(-start, axis.dilation) : 0);
      for (; tap < taps.end && start + tap * axis.dilation < coordinates.size(); ++tap) {
        const std::int64_t i = start + tap * axis.dilation;
        windows_[i * most_ + counts_[i]++] = {window * axis.output_stride[0],
                                              window * axis.output_stride[1],
                                              axis.index_of(taps, tap)};
      }
    }
  }

  /// Returns the windows that cover a coordinate. Coordinate 0 is the start of the range that was
  /// last passed to list().
  std::span<const Window> of(std::int64_t coordinate) const {
    return {windows_.data() + coordinate * most_, static_cast<std::size_t>(counts_[coordinate])};
  }

 private:
  core::Range listed_{};
  std::int64_t most_ = 0;
  std::vector<std::int64_t> counts_;
  std::vector<Window> windows_;
};

/// What the kernel needs to build one row of the result.
struct PixelRow {
  const std::byte* values;
  const std::byte* indices;
  /// `rows` has an entry for each row of windows that covers this row of the result, and
  /// columns.of(x) has one for each column of windows that covers pixel x. Each pair of a row and a
  /// column is one window that covers the pixel.
  std::span<const Covers::Window> rows;
  const Covers& columns;
  std::int64_t channels;
  std::int64_t pixels;
  std::int64_t pixel_stride;
  std::byte* result;
};

}  // namespace argpeak::cpu
