// A maximum has the prominence p if the line falls by p on each side before it rises above it. So
// one walk finds them all: they are the highest points between a rise by p and the next fall by p.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "core/dtype.h"
#include "cpu/extrema/field.h"
#include "cpu/keys/float_shortcut.h"

namespace argpeak::cpu {
namespace {

/// Elements as float64, negated for minima.
class Heights {
 public:
  explicit Heights(const Field& field)
      : field_(field),
        dtype_(field.plan.input.dtype),
        sign_(field.plan.order == Order::max ? 1 : -1) {}

  void read(std::int64_t first, std::int64_t count, double* to) const {
    const std::byte* from = field_.element(0, 0, first);
    const auto read_as = [&, step = field_.plan.field[2].step.input, sign = sign_](
                             auto zero, const auto& convert) {
      for (std::int64_t i = 0; i < count; ++i)
        to[i] = sign * convert(core::load<decltype(zero)>(from + i * step));
    };
    const auto cast = [](auto number) { return static_cast<double>(number); };
    if (dtype_ == DType::float64) return read_as(0.0, cast);
    if (dtype_ == DType::float32) return read_as(0.0F, cast);
    if (dtype_ == DType::boolean)
      return read_as(std::uint8_t{}, [](auto byte) { return byte != 0 ? 1.0 : 0.0; });
    core::with_width(size_of(dtype_), [&](auto zero) {
      const std::make_unsigned_t<decltype(zero)> bits = 0;
      if (core::is_float(dtype_)) return read_as(bits, small_float());
      core::is_signed_integer(dtype_) ? read_as(zero, cast) : read_as(bits, cast);
    });
  }

 private:
  struct SmallFloat {
    double operator()(std::uint64_t bits) const {
      const std::uint64_t size = bits & (sign - 1);
      const std::uint64_t moved = size << shift;
      double magnitude = 0;
      std::memcpy(&magnitude, &moved, sizeof(moved));
      magnitude = size > highest ? NAN : size == infinity ? HUGE_VAL : magnitude * scale;
      return size == bits ? magnitude : -magnitude;
    }

    std::uint64_t sign;
    std::uint64_t highest;
    std::uint64_t infinity;
    /// Its fields go to a float64's places, and then lack the difference of the biases.
    int shift;
    double scale;
  };

  SmallFloat small_float() const {
    const std::uint64_t highest = core::infinity_bits(dtype_);
    const int fraction_bits = core::info_of(dtype_).fraction_bits;
    return {std::uint64_t{1} << (8 * size_of(dtype_) - 1), highest,
            core::info_of(dtype_).has_infinity ? highest : UINT64_MAX, 52 - fraction_bits,
            std::ldexp(1, 1023 - static_cast<int>(highest >> fraction_bits) / 2)};
  }

  const Field& field_;
  DType dtype_;
  double sign_;
};

}  // namespace

void drop_unprominent(Field& field) {
  const FloatUnit exact;
  const double least = field.plan.prominence;
  if (least <= 0) return;
  const Heights heights(field);
  Bitmap& maxima = field.maxima;

  // Every comparison with a NaN is false, so those are stepped over.
  bool has_risen = false;
  double low = HUGE_VAL;
  double high = 0;
  // The first and the last place of `high`, and the end of those that have been judged.
  core::Range top{0, 0};
  std::int64_t judged = 0;
  const auto keep_top = [&] {
    maxima.clear({judged, top.begin});
    judged = top.end;
    maxima.for_each({top.begin + 1, top.end}, true, [&](std::int64_t place) {
      double height = 0;
      heights.read(place, 1, &height);
      if (height != high) maxima.clear(place);
    });
  };
  std::array<double, 512> some;
  for (std::int64_t first = 0; first < field.width; first += std::ssize(some)) {
    const std::int64_t count = std::min<std::int64_t>(std::ssize(some), field.width - first);
    heights.read(first, count, some.data());
    for (std::int64_t i = 0; i < count; ++i) {
      const double height = some[i];
      if (!has_risen) {
        low = height < low ? height : low;
        has_risen = height - low >= least;
        high = height;
        top = {first + i, first + i + 1};
      } else if (high - height >= least) {
        keep_top();
        has_risen = false;
        low = height;
      } else {
        top.begin = height > high ? first + i : top.begin;
        top.end = height >= high ? first + i + 1 : top.end;
        high = height > high ? height : high;
      }
    }
  }
  maxima.clear({judged, field.width});
}

}  // namespace argpeak::cpu
