#include "support/resize_reference.h"

#include <algorithm>
#include <cmath>

#include "support/select_reference.h"

namespace argpeak::test {
namespace {

/// The contract's arithmetic, for the axes from `axis` up to before `end`.
template <typename Real>
Real resized_at(const View& x, const Dims& shape, Dims at, std::size_t axis, std::size_t end,
                bool aligns_corners, const Rectangle& box) {
  if (axis == end) return static_cast<Real>(number_in(read(x, at), x.dtype()));
  const auto i = static_cast<double>(at[axis]);
  const auto n = static_cast<double>(x.shape()[axis]);
  const auto m = static_cast<double>(shape[axis]);
  const double start = box ? (*box)[box->size() / 2 - (end - axis)] : 0;
  const double stop = box ? (*box)[box->size() - (end - axis)] : n;
  const double place = aligns_corners
                           ? i * (n - 1) / std::max(m - 1, 1.0)
                           : std::clamp(start + (i + 0.5) * (stop - start) / m - 0.5, 0.0, n - 1);
  const auto weight = static_cast<Real>(place - std::floor(place));
  at[axis] = static_cast<std::int64_t>(place);
  const Real a = resized_at<Real>(x, shape, at, axis + 1, end, aligns_corners, box);
  if (weight == 0 || ++at[axis] == x.shape()[axis]) return a;
  const volatile Real left = a * (1 - weight);
  const volatile Real right =
      resized_at<Real>(x, shape, at, axis + 1, end, aligns_corners, box) * weight;
  return left + right;
}

}  // namespace

Tensor resized(const View& x, const Dims& shape, std::size_t first_axis, std::size_t axis_count,
               bool aligns_corners, const Rectangle& box) {
  const bool is_wide = x.dtype() == DType::float64;
  const Tensor large(is_wide ? DType::float64 : DType::float32, shape);
  const auto write_all = [&]<typename Real>(Real* next) {
    Dims at = origin_of(shape);
    do {
      *next++ =
          resized_at<Real>(x, shape, at, first_axis, first_axis + axis_count, aligns_corners, box);
    } while (advance(at, shape));
  };
  is_wide ? write_all(large.data<double>()) : write_all(large.data<float>());
  return large;
}

void threshold_after_resizing(const View& x, double threshold, const ThresholdOptions& options,
                              const MutableView& mask) {
  const std::size_t axes = x.rank() - 1;
  const Tensor large = resized(x, mask.shape(), 1, axes, options.align_corners, options.box);
  const double level = x.dtype() == DType::float64 ? threshold : static_cast<float>(threshold);
  Dims at = origin_of(mask.shape());
  do {
    bool is_true = number_in(read(large, at), large.dtype()) > level;
    for (std::size_t i = 0; options.within && i < axes; ++i) {
      is_true &= number_in(read(*options.within, {at[0], i}), DType::float64) <= at[i + 1] &&
                 at[i + 1] < number_in(read(*options.within, {at[0], axes + i}), DType::float64);
    }
    write(mask, at, is_true ? 1 : 0);
  } while (advance(at, mask.shape()));
}

Rectangle any_box(Random& random, const Dims& lengths) {
  std::vector<double> box(2 * lengths.size());
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    box[i] = static_cast<double>(random.between(-12, 6 * lengths[i])) / 12;
    box[lengths.size() + i] = box[i] + static_cast<double>(random.between(1, 12 * lengths[i])) / 12;
  }
  return box;
}

Tensor any_rectangles(Random& random, std::int64_t count, const Dims& lengths) {
  const Tensor rectangles(DType::float64, {count, 2 * lengths.size()});
  auto* next = rectangles.data<double>();
  for (std::int64_t i = 0; i < count; ++i) {
    for (const std::int64_t length : lengths)
      *next++ = static_cast<double>(random.between(-4, length)) / 2;
    for (const std::int64_t length : lengths)
      *next++ = static_cast<double>(random.between(length - 2, 2 * length + 4)) / 2;
  }
  return rectangles;
}

}  // namespace argpeak::test
