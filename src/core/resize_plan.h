// A resized argmax as loops over memory, and where each output lies among the input's elements.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "argpeak/rules.h"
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
    const double place = aligns_corners ? i * (n - 1) / std::max(m - 1, 1.0)
                                        : std::max((i + 0.5) * n / m - 0.5, 0.0);
    const auto floor = static_cast<std::int64_t>(place);
    if (floor >= whole_length - 1) return {whole_length - 1 - first_element, 0};
    return {floor - first_element, static_cast<Real>(place - static_cast<double>(floor))};
  }

  std::int64_t outputs = 1;
  /// From one element to the next in the input, and from one output to the next in the others.
  Offsets step{};
  bool aligns_corners = false;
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

}  // namespace argpeak::core
