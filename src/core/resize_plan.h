// The plans of argmax_resized and threshold_resized, which resize their input by linear
// interpolation. A plan describes a call as loops over memory (see loops.h), for a back end to run.
// This file also has the formula that says between which two input elements an output position
// lies.
//
// A long axis may be split among several calls. The piece that one call computes is called a slab,
// and by default the slab is the whole axis.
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
  /// Returns which input elements to mix for the output at position `output`, and in what
  /// proportion. `output` counts from the slab's first output, and the returned `first` from the
  /// slab's first input element.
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
  /// `whole_length` and `whole_outputs` are the input and output lengths of the whole axis.
  /// `first_element` and `first_output` are the input and output positions at which this call's
  /// slab starts, and are 0 if the axis is not split.
  std::int64_t whole_length = 1;
  std::int64_t whole_outputs = 1;
  std::int64_t first_element = 0;
  std::int64_t first_output = 0;
};

/// The plan of argmax_resized. outputs[0] holds the indices of the best channels, and outputs[1]
/// holds their probabilities, if the caller wants them.
struct ResizePlan : Buffers {
  Nan nan;
  /// The loop over the channels, one for each class. For Ties::last it runs from the last channel
  /// to the first, so that a kernel can serve both tie rules by keeping the first of equal values
  /// that it meets. In either direction, the `ordinal` of the loop's offsets is the channel's
  /// index.
  Loop classes{};
  /// The spatial axes. axes[2] is always the last spatial axis, and is interpolated first. A 2-D
  /// call puts its other axis in axes[0]. The entries that a call does not use have length 1.
  std::array<ResizeAxis, 3> axes{};
  Loops batch{};
  Offsets origin{};
};

/// The plan of threshold_resized.
struct ThresholdPlan : Buffers {
  /// The option `within` gives each plane a rectangle, outside which the result is false. This
  /// returns the range of outputs inside one such rectangle, along each axis, or the whole axes if
  /// there is no `within`. `offset` is the byte offset of the rectangle's numbers in `within`.
  std::array<Range, 3> rectangle_at(std::int64_t offset) const;

  double threshold;
  /// The depth, height and width axes. A 2-D call has a depth of length 1, and a 1-D call a height
  /// of length 1 too.
  std::array<ResizeAxis, 3> axes{};
  std::size_t spatial_count = 0;
  /// The loops over the leading axes. Each iteration reaches one plane, which is resized on its
  /// own. This call has no `where` mask, so the loops' `mask` field is reused: it gives the byte
  /// offset of the plane's rectangle in `within`.
  Loops planes{};
  Offsets origin{};
  /// The caller's array of rectangles, one for each plane. `within.handle` is null if the caller
  /// gave none.
  Buffer within{};
  /// A rectangle is stored as a start for each spatial axis and then a stop for each. This is the
  /// distance in bytes from one of those numbers to the next.
  std::int64_t within_step = 0;
};

}  // namespace argpeak::core
