// A maximum has the prominence p if the line falls by p on each side before it rises above it. So
// one walk finds them all: they are the highest points between a rise by p and the next fall by p.
#include <algorithm>
#include <array>
#include <cmath>

#include "core/doubles.h"
#include "cpu/extrema/field.h"
#include "cpu/keys/float_shortcut.h"

namespace argpeak::cpu {
namespace {

/// Elements as float64, negated for minima.
class Heights {
 public:
  explicit Heights(const Field& field) : field_(field) {}

  void read(std::int64_t first, std::int64_t count, double* to) const {
    const core::LocalPlan& plan = field_.plan;
    core::read_doubles(plan.input.dtype, field_.element(0, 0, first), plan.field[2].step.input,
                       count, to);
    for (std::int64_t i = 0; plan.order == Order::min && i < count; ++i) to[i] = -to[i];
  }

 private:
  const Field& field_;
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
