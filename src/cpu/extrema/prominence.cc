// Drops the local maxima of a 1-D signal whose prominence is below a limit p, without measuring
// each prominence. The maxima are bits in a bitmap (field.h), and a "place" is a position in the
// signal.
//
// A maximum has a prominence of at least p if, on each side, the signal falls to p below that
// maximum before it rises above the maximum. So one walk along the signal finds all such maxima.
// The walk waits for a rise by p from the lowest point so far, and then for a fall by p from the
// highest point since that rise. The maxima at that highest value are kept, those passed on the way
// are dropped, and the walk waits for the next rise.
#include <algorithm>
#include <array>
#include <cmath>

#include "core/doubles.h"
#include "cpu/extrema/field.h"
#include "cpu/keys/float_shortcut.h"

namespace argpeak::cpu {
namespace {

/// Reads the signal as float64. For minima it is negated, which turns them into maxima.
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

  // Every comparison with a NaN is false, so the walk steps over NaNs.
  bool has_risen = false;
  double low = HUGE_VAL;
  double high = 0;
  // `top` runs from the first to the last place that has the value `high`. The maxima before
  // `judged` have been kept or dropped already.
  core::Range top{0, 0};
  std::int64_t judged = 0;
  // Keeps the maxima in `top` that have the value `high`, and drops all others up to its end.
  const auto keep_top = [&] {
    maxima.clear({judged, top.begin});
    judged = top.end;
    maxima.for_each({top.begin + 1, top.end}, true, [&](std::int64_t place) {
      double height = 0;
      heights.read(place, 1, &height);
      if (height != high) maxima.clear(place);
    });
  };
  // The signal is converted to doubles this many samples at a time, in a small buffer on the stack.
  constexpr std::size_t kBatch = 512;
  std::array<double, kBatch> some;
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
