// Linear resizing by the contract's formula, one output at a time.
#pragma once

#include "support/reference.h"

namespace argpeak::test {

/// Gives x resized to `shape`, in float32 or float64. The spatial axes start at `first_axis`.
Tensor resized(const View& x, const Dims& shape, std::size_t first_axis, std::size_t axis_count,
               bool aligns_corners);

}  // namespace argpeak::test
