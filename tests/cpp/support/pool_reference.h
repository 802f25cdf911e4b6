// Pooling and unpooling, the slow and obvious way.
#pragma once

#include <cstdint>
#include <vector>

#include "support/reference.h"

namespace argpeak::test {

/// For each window along an axis, its taps' coordinates. Some may lie outside the input.
using AxisWindows = std::vector<std::vector<std::int64_t>>;

AxisWindows regular_windows(std::int64_t length, std::int64_t kernel, std::int64_t stride,
                            std::int64_t dilation, Padding::Sides padding, Padding::Form form,
                            bool ceil_mode);
AxisWindows adaptive_windows(std::int64_t length, std::int64_t count);

struct Geometry {
  Dims pooled_shape() const;
  std::size_t first_spatial() const;

  Dims shape;
  Layout layout;
  Index index;
  std::vector<AxisWindows> axes;
};

void pool(const View& x, const Geometry& geometry, Order order, Nan nan, Ties ties,
          const MutableView& values, const MutableView* indices);

void unpool(const View& values, const View& indices, const Geometry& geometry, bool adds,
            const MutableView& out);

/// For finite numbers of any float type.
double value_of(Bits bits, DType dtype);
Bits nearest_bits(double value, DType dtype);

}  // namespace argpeak::test
