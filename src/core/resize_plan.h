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

/// How one output is interpolated along one axis: it is (1 - weight) times the input element
/// `first`, plus weight times the next. If the weight is 0, the next element is not used, and may
/// not exist.
template <typename Real>
struct Blend {
  std::int64_t first;
  Real weight;
};

struct ResizeAxis {
  /// Returns the elements and the weight for an output, with both counted from the start of the
  /// slab.
  template <typename Real>
  Blend<Real> blend_of(std::int64_t output) const {
    const auto i = static_cast<double>(first_output + output);
    const auto n = static_cast<double>(whole_length);
    const auto m = static_cast<double>(whole_outputs);
    const double unclamped = aligns_corners ? i * (n - 1) / std::max(m - 1, 1.0)
                                            : box_start + (i + 0.5) * box_length / m - 0.5;
    const double place = std::min(std::max(unclamped, 0.0), n - 1);
    const auto floor = static_cast<std::int64_t>(place);
    if (floor >= whole_length - 1) return {whole_length - 1 - first_element, 0};
    return {floor - first_element, static_cast<Real>(place - static_cast<double>(floor))};
  }

  std::int64_t outputs = 1;
  /// `step.input` leads from one input element to the next, and `step.output` from one output to
  /// the next.
  Offsets step{};
  bool aligns_corners = false;
  /// The part of the input that the outputs cover, where element i spans from i to i + 1.
  double box_start = 0;
  double box_length = 1;
  /// A call may compute just a slab, which is one piece of a longer axis. These are the whole
  /// axis's input and output lengths, and the input element and the output at which the slab
  /// starts.
  std::int64_t whole_length = 1;
  std::int64_t whole_outputs = 1;
  std::int64_t first_element = 0;
  std::int64_t first_output = 0;
};

/// The plan of argmax_resized. Its first output holds the indices, and its second any
/// probabilities.
struct ResizePlan : Buffers {
  Nan nan;
  /// The loop over the channels. It runs from the last to the first for Ties::last, so a kernel
  /// always keeps the first of equals that it meets. A class's ordinal is its index.
  Loop classes{};
  /// The spatial axes, of which the last is interpolated first. Two spatial axes take the places 0
  /// and 2, and a single one takes place 2. The unused places have length 1.
  std::array<ResizeAxis, 3> axes{};
  Loops batch{};
  Offsets origin{};
};

/// The plan of threshold_resized.
struct ThresholdPlan : Buffers {
  /// Returns the range of outputs along each axis that lie inside one plane's rectangle. The
  /// outputs outside it are false. `offset` is where that plane's rectangle lies in `within`, in
  /// bytes.
  std::array<Range, 3> rectangle_at(std::int64_t offset) const;

  double threshold;
  /// Layers, rows and columns. With fewer spatial axes, the first have the length 1.
  std::array<ResizeAxis, 3> axes{};
  std::size_t spatial_count = 0;
  /// The loops over the planes. There is no `where` here, so their `mask` offsets lead through
  /// `within`.
  Loops planes{};
  Offsets origin{};
  /// The caller's rectangles, one for each plane. Its handle is null if there are none.
  Buffer within{};
  /// The bytes from one of a rectangle's numbers to the next.
  std::int64_t within_step = 0;
};

}  // namespace argpeak::core
