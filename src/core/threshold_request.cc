// The checks and the plan of threshold_resized.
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
  // With no planes, any empty array is accepted: a plain [] has no axis for a rectangle's numbers.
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
  // The stride of an axis of length 1 may be anything, so 0 is used instead.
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
    // Rounds an edge up to a whole output within the axis. If another thread has written a NaN
    // since the check, the comparison fails and gives 0, rather than an undefined conversion.
    const auto first_output_from = [length = static_cast<double>(range.end)](double edge) {
      return edge > 0 ? static_cast<std::int64_t>(std::ceil(std::min(edge, length))) : 0;
    };
    range = {first_output_from(numbers[i]), first_output_from(numbers[spatial_count + i])};
  }
  return ranges;
}

}  // namespace argpeak::core
