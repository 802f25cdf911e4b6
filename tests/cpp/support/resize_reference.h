// Linear resizing by the contract's formula, one output at a time.
#pragma once

#include "support/samples.h"

namespace argpeak::test {

/// Gives x resized to `shape`, in float32 or float64. The spatial axes start at `first_axis`.
Tensor resized(const View& x, const Dims& shape, std::size_t first_axis, std::size_t axis_count,
               bool aligns_corners, const Rectangle& box);

/// x has one leading axis, and any rectangles are float64.
void threshold_after_resizing(const View& x, double threshold, const ThresholdOptions& options,
                              const MutableView& mask);

/// Random rectangles in and around a tensor of these spatial lengths. A box is never empty.
Rectangle any_box(Random& random, const Dims& lengths);
Tensor any_rectangles(Random& random, std::int64_t count, const Dims& lengths);

}  // namespace argpeak::test
