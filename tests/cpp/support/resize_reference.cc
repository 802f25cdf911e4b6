#include "support/resize_reference.h"

#include <algorithm>
#include <cmath>

#include "support/select_reference.h"

namespace argpeak::test {
namespace {

/// The contract's arithmetic, for the axes from `axis` up to before `end`.
template <typename Real>
Real resized_at(const View& x, const Dims& shape, Dims at, std::size_t axis, std::size_t end,
                bool aligns_corners) {
  if (axis == end) return static_cast<Real>(number_in(read(x, at), x.dtype()));
  const auto i = static_cast<double>(at[axis]);
  const auto n = static_cast<double>(x.shape()[axis]);
  const auto m = static_cast<double>(shape[axis]);
  const double place =
      aligns_corners ? i * (n - 1) / std::max(m - 1, 1.0) : std::max(0.0, (i + 0.5) * n / m - 0.5);
  const auto weight = static_cast<Real>(place - std::floor(place));
  at[axis] = static_cast<std::int64_t>(place);
  const Real a = resized_at<Real>(x, shape, at, axis + 1, end, aligns_corners);
  if (weight == 0 || ++at[axis] == x.shape()[axis]) return a;
  const volatile Real left = a * (1 - weight);
  const volatile Real right =
      resized_at<Real>(x, shape, at, axis + 1, end, aligns_corners) * weight;
  return left + right;
}

}  // namespace

Tensor resized(const View& x, const Dims& shape, std::size_t first_axis, std::size_t axis_count,
               bool aligns_corners) {
  const bool is_wide = x.dtype() == DType::float64;
  const Tensor large(is_wide ? DType::float64 : DType::float32, shape);
  const auto write_all = [&]<typename Real>(Real* next) {
    Dims at = origin_of(shape);
    do {
      *next++ = resized_at<Real>(x, shape, at, first_axis, first_axis + axis_count, aligns_corners);
    } while (advance(at, shape));
  };
  is_wide ? write_all(large.data<double>()) : write_all(large.data<float>());
  return large;
}

}  // namespace argpeak::test
