// Lists, for each pixel of an unpooled result, the windows that cover it. pixels.cc gathers from
// those.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/pool_plan.h"

namespace argpeak::cpu {

/// The windows along one axis that cover each of a range of coordinates.
class Covers {
 public:
  /// One window over one coordinate, along one axis: its byte offsets in the values and in the
  /// indices, and this axis's share of the index that it holds if that coordinate was its winner.
  struct Window {
    std::int64_t values;
    std::int64_t indices;
    std::int64_t index;
  };

  /// Returns a bound on the number of windows that cover one coordinate.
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

  /// Returns the windows over a coordinate, which is counted from the start of the listed range.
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
  /// `rows` are the rows of windows that cover this row, and `columns` tells which windows of each
  /// cover a pixel.
  std::span<const Covers::Window> rows;
  const Covers& columns;
  std::int64_t channels;
  std::int64_t pixels;
  std::int64_t pixel_stride;
  std::byte* result;
};

}  // namespace argpeak::cpu
