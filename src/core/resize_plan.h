// The calls that resize, as loops over memory, and where each output lies among the input's
// elements.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "argpeak/rules.h"
#include "core/arithmetic.h"
#include "core/buffers.h"
#include "core/loops.h"

namespace argpeak::core {

/// An output is element `first` or, unless the weight is 0, its mixture with the next.
template <typename Real>
struct Blend {
  std::int64_t first;
  Real weight;
};

struct ResizeAxis {
  template <typename Real>
  Blend<Real> blend_of(std::int64_t output) const {
    const auto i = static_cast<double>(first_output + output);
    const auto n = static_cast<double>(whole_length);
    const auto m = static_cast<double>(whole_outputs);
    const double unheld = aligns_corners ? i * (n - 1) / std::max(m - 1, 1.0)
                                         : box_start + (i + 0.5) * box_length / m - 0.5;
    const double place = std::min(std::max(unheld, 0.0), n - 1);
    const auto floor = static_cast<std::int64_t>(place);
    if (floor >= whole_length - 1) return {whole_length - 1 - first_element, 0};
    return {floor - first_element, static_cast<Real>(place - static_cast<double>(floor))};
  }

  std::int64_t outputs = 1;
  /// From one element to the next in the input, and from one output to the next in the others.
  Offsets step{};
  bool aligns_corners = false;
  /// The part of the input that the outputs cover, where element i spans from i to i + 1.
  double box_start = 0;
  double box_length = 1;
  /// The plan may be for a slab of a longer axis, which starts at these.
  std::int64_t whole_length = 1;
  std::int64_t whole_outputs = 1;
  std::int64_t first_element = 0;
  std::int64_t first_output = 0;
};

/// The outputs are the indices, then any probabilities.
struct ResizePlan : Buffers {
  Nan nan;
  /// In the tie rule's order, so the first of equals wins. A class's ordinal is its index.
  Loop classes{};
  /// The last is resized first. With two spatial axes the middle one has length 1, and with one so
  /// has the first.
  std::array<ResizeAxis, 3> axes{};
  Loops batch{};
  Offsets origin{};
};

struct ThresholdPlan : Buffers {
  /// The outputs that may be true, along each axis, for the plane whose rectangle is at that
  /// offset.
  std::array<Range, 3> rectangle_at(std::int64_t offset) const;

  double threshold;
  /// Layers, rows and columns. With fewer spatial axes, the first have the length 1.
  std::array<ResizeAxis, 3> axes{};
  std::size_t spatial_count = 0;
  /// Their `mask` offsets lead through the rectangles.
  Loops planes{};
  Offsets origin{};
  /// It is absent if the planes have no rectangles.
  Buffer within{};
  /// From one number of a rectangle to the next.
  std::int64_t within_step = 0;
};

}  // namespace argpeak::core
