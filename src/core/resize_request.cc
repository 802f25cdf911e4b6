// Checks the arguments of argmax_resized, and turns them into a plan, which is loops over memory
// for a back end to run (see resize_plan.h). The call resizes x's spatial axes to `size`, and finds
// the best channel at each position. A caller may split the first spatial axis among several calls,
// and the piece that one call computes is called a slab.
#include <cmath>

#include "argpeak/errors.h"
#include "core/choices.h"
#include "core/requests.h"

namespace argpeak::core {
namespace {

/// Works out which of x's axes are the channel axis and the spatial axes. The constructor throws if
/// x has too few axes, or if one of those axes is empty.
struct Geometry {
  explicit Geometry(const ResizeRequest& request)
      : sizes(spatial_sizes("size", request.size, request.x->rank())) {
    const Dims& shape = request.x->shape();
    check_choice("layout", request.options.layout);
    if (shape.size() <= sizes.size()) {
      fail<ValueError>("size is ", sizes, ", so x needs a channel axis and ", sizes.size(),
                       " more, but its shape is ", shape);
    }
    first_output_axis = shape.size() - sizes.size() - 1;
    const bool is_last = request.options.layout == Layout::channels_last;
    channel_axis = is_last ? shape.size() - 1 : first_output_axis;
    first_spatial = first_output_axis + (is_last ? 0 : 1);
    for (std::size_t axis = first_output_axis; axis < shape.size(); ++axis) {
      if (shape[axis] == 0)
        fail<ValueError>("x has shape ", shape, ", but axis ", axis, " must not be empty");
    }
  }

  /// Returns how spatial axis i is resized. If the call computes only a slab of the axis, x holds
  /// only part of the input, so this also checks that x has every element that the slab's outputs
  /// are interpolated from.
  ResizeAxis axis(const ResizeRequest& request, std::size_t i) const {
    const std::int64_t length = request.x->shape()[first_spatial + i];
    const bool is_slab = i == 0 && request.slab != nullptr;
    ResizeAxis axis = resized_axis(is_slab ? request.slab->whole_length : length, sizes[i],
                                   request.options.box, request.options.align_corners, i);
    if (!is_slab) return axis;
    const auto& [outputs, first_element, whole_length] = *request.slab;
    axis.outputs = outputs.size();
    axis.first_element = first_element;
    axis.first_output = outputs.begin;
    const bool is_inside = outputs.begin >= 0 && outputs.begin < outputs.end &&
                           outputs.end <= sizes[i] && first_element >= 0 && whole_length > 0;
    const Blend<double> last =
        is_inside ? axis.blend_of<double>(axis.outputs - 1) : Blend<double>{};
    if (!is_inside || axis.blend_of<double>(0).first < 0 ||
        last.first + (last.weight != 0 ? 1 : 0) >= length)
      throw ValueError("x does not hold the elements that its slab of outputs needs");
    return axis;
  }

  Dims sizes;
  /// The results' first spatial axis. It is also the number of batch axes, which come before it.
  std::size_t first_output_axis;
  std::size_t channel_axis;
  std::size_t first_spatial;
};

}  // namespace

void check_resizable(const View& x, std::size_t spatial_count, const Rectangle& box,
                     bool aligns_corners) {
  if (!is_float(x.dtype()) && size_of(x.dtype()) > 2) {
    fail<TypeError>("x has dtype ", x.dtype(),
                    ", but must be a float or an integer of up to 16 bits: convert it first");
  }
  if (!box) return;
  if (aligns_corners) throw ValueError("box and align_corners are both given: pass one");
  if (box->size() != 2 * spatial_count) {
    fail<ValueError>("box has ", box->size(), " numbers, but must have ", 2 * spatial_count,
                     ": the start of each spatial axis, and then the stop of each");
  }
  for (std::size_t i = 0; i < spatial_count; ++i) {
    const double start = (*box)[i];
    const double stop = (*box)[spatial_count + i];
    if (!(stop > start && std::isfinite(stop - start))) {
      fail<ValueError>("box goes from ", start, " to ", stop, " along spatial axis ", i,
                       ", but each stop must be above its start, and both must be finite");
    }
  }
}

ResizeAxis resized_axis(std::int64_t length, std::int64_t outputs, const Rectangle& box,
                        bool aligns_corners, std::size_t i) {
  const double start = box ? (*box)[i] : 0;
  const double stop = box ? (*box)[box->size() / 2 + i] : static_cast<double>(length);
  return {outputs, {}, aligns_corners, start, stop - start, length, outputs};
}

Results check(const ResizeRequest& request, Outputs outputs) {
  const View& x = *request.x;
  const ResizeOptions& options = request.options;
  check_rules(options.nan, options.ties);
  const Geometry geometry(request);
  check_resizable(x, geometry.sizes.size(), options.box, options.align_corners);
  if (x.shape()[geometry.channel_axis] == 1) {
    fail<ValueError>("x has shape ", x.shape(), ", whose axis ", geometry.channel_axis,
                     " has one channel, so the argmax would always be 0. To compare one channel "
                     "with a threshold, use threshold_resized");
  }
  if (x.shape()[geometry.channel_axis] > INT32_MAX)
    fail<ValueError>("x has shape ", x.shape(), ", but must have fewer than 2^31 channels");
  Results results{std::span(x.shape().begin(), geometry.first_output_axis)};
  for (std::size_t i = 0; i < geometry.sizes.size(); ++i)
    results.shape.push_back(geometry.axis(request, i).outputs);
  if (request.with_probabilities) results.add_values(x, DType::float32, outputs);
  results.add_indices(x, options.index_dtype, x.shape()[geometry.channel_axis] - 1,
                      options.nan == Nan::omit && is_float(x.dtype()), outputs);
  check_apart(outputs, "x", x);
  check_device(options.device, x);
  return results;
}

ResizePlan plan(const ResizeRequest& request, Outputs outputs) {
  const View& x = *request.x;
  const Geometry geometry(request);
  const View& indices = *outputs.back();
  const View* probabilities = request.with_probabilities ? outputs[0] : nullptr;
  ResizePlan plan{{x, indices, probabilities}, request.options.nan};
  // The stride of an axis of length 1 has not been checked and may be huge. It is replaced by 0, so
  // that later arithmetic cannot overflow.
  const auto stride = [](const View* view, std::size_t axis) {
    return view != nullptr && view->shape()[axis] > 1 ? view->strides()[axis] : 0;
  };
  const auto step = [&](std::size_t axis, std::size_t output_axis) {
    return Offsets{stride(&x, axis),
                   {stride(&indices, output_axis), stride(probabilities, output_axis)}};
  };

  plan.classes = {x.shape()[geometry.channel_axis], {stride(&x, geometry.channel_axis), {}, 1}};
  if (request.options.ties == Ties::last) {
    plan.origin.add(plan.classes.step, plan.classes.length - 1);
    plan.classes.step = plan.classes.step.times(-1);
  }
  for (std::size_t i = 0; i < geometry.sizes.size(); ++i) {
    ResizeAxis& axis = plan.axes[i + 1 == geometry.sizes.size() ? 2 : i];
    axis = geometry.axis(request, i);
    axis.step = step(geometry.first_spatial + i, geometry.first_output_axis + i);
  }
  for (std::size_t axis = 0; axis < geometry.first_output_axis; ++axis) {
    if (x.shape()[axis] > 1)
      plan.batch.push_back(forwards({x.shape()[axis], step(axis, axis)}, plan.origin));
  }
  sort_and_merge(plan.batch);
  return plan;
}

}  // namespace argpeak::core
