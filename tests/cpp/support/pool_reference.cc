#include "support/pool_reference.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace argpeak::test {
namespace {

std::int64_t number_within(const Dims& at, const Dims& shape, std::size_t begin, std::size_t end) {
  std::int64_t number = 0;
  for (std::size_t axis = begin; axis < end; ++axis) number = number * shape[axis] + at[axis];
  return number;
}

/// Calls visit(coordinates, index) for the window's elements in C order.
template <typename Visit>
void for_each_member(const Geometry& geometry, const Dims& window, const Visit& visit) {
  const std::size_t first = geometry.first_spatial();
  const std::size_t count = geometry.axes.size();
  Dims taps;
  for (std::size_t i = 0; i < count; ++i)
    taps.push_back(std::ssize(geometry.axes[i][window[first + i]]));
  const bool is_last = geometry.layout == Layout::channels_last;
  std::size_t begin = geometry.index == Index::tensor ? 0 : first;
  if (geometry.index == Index::sample && !is_last && first > 0) --begin;
  const std::size_t end = geometry.index == Index::plane ? first + count : window.size();

  Dims at = window;
  Dims tap = origin_of(taps);
  do {
    bool is_inside = true;
    for (std::size_t i = 0; i < count; ++i) {
      at[first + i] = geometry.axes[i][window[first + i]][tap[i]];
      is_inside = is_inside && at[first + i] >= 0 && at[first + i] < geometry.shape[first + i];
    }
    if (!is_inside) continue;
    visit(at, geometry.index == Index::window ? number_within(tap, taps, 0, count)
                                              : number_within(at, geometry.shape, begin, end));
  } while (advance(tap, taps));
}

struct Fields {
  explicit Fields(DType dtype)
      : format(dtype),
        mantissa_bits(__builtin_ctzll(format.exponent)),
        least_exponent(1 - static_cast<int>(format.exponent >> mantissa_bits >> 1) -
                       mantissa_bits) {}
  Format format;
  int mantissa_bits;
  /// Of the smallest subnormal.
  int least_exponent;
};

}  // namespace

AxisWindows regular_windows(std::int64_t length, std::int64_t kernel, std::int64_t stride,
                            std::int64_t dilation, Padding::Sides padding, Padding::Form form,
                            bool ceil_mode) {
  const std::int64_t span = dilation * (kernel - 1) + 1;
  const double steps = static_cast<double>(length + padding.before + padding.after - span) /
                       static_cast<double>(stride);
  auto count = static_cast<std::int64_t>(ceil_mode ? std::ceil(steps) : std::floor(steps)) + 1;
  if (ceil_mode && (count - 1) * stride >= length + padding.before) --count;
  if (form != Padding::Form::listed) {
    count = (length + stride - 1) / stride;
    const std::int64_t total = std::max<std::int64_t>((count - 1) * stride + span - length, 0);
    padding.before = form == Padding::Form::same ? total / 2 : total - total / 2;
  }
  AxisWindows windows(std::max<std::int64_t>(count, 0));
  for (std::int64_t i = 0; i < count; ++i) {
    for (std::int64_t tap = 0; tap < kernel; ++tap)
      windows[i].push_back(i * stride - padding.before + tap * dilation);
  }
  return windows;
}

AxisWindows adaptive_windows(std::int64_t length, std::int64_t count) {
  AxisWindows windows(count);
  for (std::int64_t i = 0; i < count; ++i) {
    for (std::int64_t at = i * length / count; at * count < (i + 1) * length; ++at)
      windows[i].push_back(at);
  }
  return windows;
}

std::size_t Geometry::first_spatial() const {
  return shape.size() - axes.size() - (layout == Layout::channels_last ? 1 : 0);
}

Dims Geometry::pooled_shape() const {
  Dims pooled = shape;
  for (std::size_t i = 0; i < axes.size(); ++i) pooled[first_spatial() + i] = std::ssize(axes[i]);
  return pooled;
}

void pool(const View& x, const Geometry& geometry, Order order, Nan nan, Ties ties,
          const MutableView& values, const MutableView* indices) {
  std::vector<Bits> set;
  std::vector<std::int64_t> numbers;
  Dims window = origin_of(values.shape());
  do {
    set.clear();
    numbers.clear();
    for_each_member(geometry, window, [&](const Dims& at, std::int64_t index) {
      set.push_back(read(x, at));
      numbers.push_back(index);
    });
    const Winner winner = pick(set, x.dtype(), order, nan, ties);
    const Bits value = indices != nullptr ? winner.value_with_index : winner.value_alone;
    write(values, window, set.empty() ? worst_result(x.dtype(), order) : value);
    if (indices != nullptr)
      write(*indices, window, winner.index < 0 ? ~Bits{0} : numbers[winner.index]);
  } while (advance(window, values.shape()));
}

void unpool(const View& values, const View& indices, const Geometry& geometry, bool adds,
            const MutableView& out) {
  Dims element = origin_of(out.shape());
  do {
    write(out, element, 0);
  } while (advance(element, out.shape()));

  std::map<std::int64_t, double> sums;
  Dims window = origin_of(values.shape());
  do {
    for_each_member(geometry, window, [&](const Dims& at, std::int64_t index) {
      if (static_cast<Bits>(index) != read(indices, window)) return;
      Bits bits = read(values, window);
      if (adds) {
        double& sum = sums[number_within(at, out.shape(), 0, at.size())];
        sum += value_of(bits, out.dtype());
        if (out.dtype() != DType::float64) sum = static_cast<float>(sum);
        bits = nearest_bits(sum, out.dtype());
      }
      write(out, at, bits);
    });
  } while (advance(window, values.shape()));
}

double value_of(Bits bits, DType dtype) {
  const Fields fields(dtype);
  const Bits one = Bits{1} << fields.mantissa_bits;
  const auto exponent = static_cast<int>((bits & fields.format.exponent) / one);
  const double size = std::ldexp(static_cast<double>(bits % one + (exponent == 0 ? 0 : one)),
                                 fields.least_exponent + std::max(exponent - 1, 0));
  return (bits & fields.format.sign) != 0 ? -size : size;
}

Bits nearest_bits(double value, DType dtype) {
  const Fields fields(dtype);
  const Bits sign = std::signbit(value) ? fields.format.sign : 0;
  if (value == 0) return sign;
  const int unit = std::max(std::ilogb(value) - fields.mantissa_bits, fields.least_exponent);
  const auto units = static_cast<Bits>(std::nearbyint(std::ldexp(std::abs(value), -unit)));
  const Bits size =
      (static_cast<Bits>(unit - fields.least_exponent) << fields.mantissa_bits) + units;
  return sign | std::min(size, fields.format.exponent);
}

}  // namespace argpeak::test
