// Checks the arguments of threshold_resized, and turns them into a plan, which is loops over memory
// for a back end to run (see resize_plan.h). The call resizes x's last 1 to 3 axes, the spatial
// ones, and compares each resized value with a threshold. A plane is the spatial axes at one
// position of the leading axes. The option `within` gives each plane a rectangle, outside which the
// result is false.
#include <cmath>

#include "argpeak/errors.h"
#include "core/doubles.h"
#include "core/message.h"
#include "core/odometer.h"
#include "core/requests.h"

namespace argpeak::core {
namespace {

void check_within(const View& within, const Dims& leading, std::size_t spatial_count,
                  Outputs outputs) {
  Dims shape = leading;
  shape.push_back(static_cast<std::int64_t>(2 * spatial_count));
  // If x has no planes, such as when a detector found no objects, any empty `within` is accepted. A
  // Python caller would pass [], whose shape is (0,) rather than the expected (0, 4).
  const bool are_both_empty = within.size() == 0 && count_elements(shape, 1) == 0;
  if (within.shape() != shape && !are_both_empty) {
    fail<ValueError>("within has shape ", within.shape(), ", but must have shape ", shape,
                     ": for each plane, the start of each spatial axis and then the stop of each");
  }
  if (within.dtype() == DType::boolean)
    throw TypeError("within has dtype bool, but must hold numbers");
  if (!within.memory().queue.is_host()) throw ValueError("within must be on the host");
  check_apart(outputs, "within", within);
  const Loops loops = loops_over(within);
  Odometer each(loops, {}, 0);
  for (std::int64_t i = 0; i < within.size(); ++i, each.advance()) {
    double number = 0;
    read_doubles(within.dtype(),
                 static_cast<const std::byte*>(within.data()) + each.offsets().input, 0, 1,
                 &number);
    if (std::isnan(number))
      fail<ValueError>("within has NaN in rectangle ", i / shape.back(), ", but must hold numbers");
  }
}

}  // namespace

Results check(const ThresholdRequest& request, Outputs outputs) {
  const View& x = *request.x;
  const ThresholdOptions& options = request.options;
  const Dims sizes = spatial_sizes("size", request.size, x.rank());
  if (x.rank() < sizes.size()) {
    fail<ValueError>("size is ", sizes, ", so x needs at least ", sizes.size(),
                     " axes, but its shape is ", x.shape());
  }
  check_resizable(x, sizes.size(), options.box, options.align_corners);
  if (std::isnan(request.threshold)) throw ValueError("threshold is NaN, but must be a number");
  const std::size_t first_spatial = x.rank() - sizes.size();
  Results results{std::span(x.shape().begin(), first_spatial)};
  if (options.within) check_within(*options.within, results.shape, sizes.size(), outputs);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (x.shape()[first_spatial + i] == 0)
      fail<ValueError>("x has shape ", x.shape(), ", but axis ", first_spatial + i,
                       " must not be empty");
    results.shape.push_back(sizes[i]);
  }
  results.add_values(x, DType::boolean, outputs);
  check_apart(outputs, "x", x);
  check_device(options.device, x);
  return results;
}

ThresholdPlan plan(const ThresholdRequest& request, Outputs outputs) {
  const View& x = *request.x;
  const View& mask = *outputs[0];
  const ThresholdOptions& options = request.options;
  ThresholdPlan plan{{x, mask, nullptr}, request.threshold};
  plan.spatial_count = spatial_sizes("size", request.size, x.rank()).size();
  // The stride of an axis of length 1 has not been checked and may be huge. It is replaced by 0, so
  // that later arithmetic cannot overflow.
  const auto stride = [](const View& view, std::size_t axis) {
    return view.shape()[axis] > 1 ? view.strides()[axis] : 0;
  };
  const std::size_t first_spatial = x.rank() - plan.spatial_count;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    Offsets step{stride(x, axis), {stride(mask, axis)}};
    if (axis >= first_spatial) {
      ResizeAxis& resized = plan.axes[plan.axes.size() + axis - x.rank()];
      resized = resized_axis(x.shape()[axis], mask.shape()[axis], options.box,
                             options.align_corners, axis - first_spatial);
      resized.step = step;
    } else if (x.shape()[axis] > 1) {
      if (options.within) step.mask = stride(*options.within, axis);
      plan.planes.push_back(forwards({x.shape()[axis], step}, plan.origin));
    }
  }
  sort_and_merge(plan.planes);
  if (options.within) {
    plan.within = *options.within;
    plan.within_step = options.within->strides().back();
  }
  return plan;
}

std::array<Range, 3> ThresholdPlan::rectangle_at(std::int64_t offset) const {
  std::array<Range, 3> ranges{{{0, axes[0].outputs}, {0, axes[1].outputs}, {0, axes[2].outputs}}};
  if (within.handle == nullptr) return ranges;
  std::array<double, 6> numbers{};
  read_doubles(within.dtype, within.data() + offset, within_step,
               static_cast<std::int64_t>(2 * spatial_count), numbers.data());
  for (std::size_t i = 0; i < spatial_count; ++i) {
    Range& range = ranges[ranges.size() - spatial_count + i];
    // Rounds a rectangle's edge up to an integer, and limits it to the range from 0 to the axis's
    // length. check() has refused NaNs, but another thread may have written one since. `edge > 0`
    // is false for a NaN, which thus gives 0 rather than an undefined conversion to an integer.
    const auto first_output_from = [length = static_cast<double>(range.end)](double edge) {
      return edge > 0 ? static_cast<std::int64_t>(std::ceil(std::min(edge, length))) : 0;
    };
    range = {first_output_from(numbers[i]), first_output_from(numbers[spatial_count + i])};
  }
  return ranges;
}

}  // namespace argpeak::core
