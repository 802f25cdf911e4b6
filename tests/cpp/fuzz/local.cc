// Local maxima and minima: any shape and strides, with filters far beyond the input.
#include <cmath>

#include "fuzz/choices.h"
#include "support/select_reference.h"

namespace argpeak::test {

void fuzz_local_extrema(Choices& choose) {
  const std::int64_t rank = choose.between(1, 4);
  const Guarded input = choose.input(choose.shape(rank));
  const View& x = input.view();
  Dims axes;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    if (!choose.one_in(3)) axes.push_back(axis);
  }
  const auto size = [&] { return choose.one_in(8) ? choose.huge(64) : choose.between(1, 9); };
  LocalOptions options{.axes = axes};
  if (choose.one_in(3)) options.threshold = choose.huge(64);
  if (choose.one_in(3)) options.distance = static_cast<double>(size());
  if (choose.one_in(axes.size() == 1 ? 2 : 30))
    options.prominence = std::ldexp(1, static_cast<int>(choose.between(-140, 140)));
  if (choose.one_in(3)) options.border = size();
  if (choose.one_in(3)) options.k = size();
  const Order order = choose.up_to(Order::min);
  const auto search = [&] {
    return (order == Order::max ? local_maxima : local_minima)(x, options);
  };

  if (axes.empty() || axes.size() > 3 || (options.prominence && axes.size() > 1) ||
      options.distance.value_or(1) < 1 || options.border < 0 || options.k.value_or(0) < 0)
    return require(is_refused(search), "bad options were accepted");
  if (x.size() <= 2000)
    require(listed(search()) == local_extrema_of(x, order, options),
            describe(x) + ": other extrema");
}

}  // namespace argpeak::test
