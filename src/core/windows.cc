// Checks a pooling's kernel, stride, dilation and padding against its input's shape, and works out
// where each window lies. The spatial axes are the 1 to 3 axes along which windows slide, and each
// window gives one output. A tap is one position within a window, and lies either on an input
// element or in the padding. A window is empty if all its taps lie in the padding.
#include "core/windows.h"

#include <span>
#include <string>

#include "argpeak/errors.h"
#include "core/choices.h"
#include "core/layout.h"

namespace argpeak::core {
namespace {

/// Every coordinate that a window covers must be within this distance of zero, so that the sum of
/// two coordinates fits int64.
constexpr std::int64_t kLongestReach = std::int64_t{1} << 62;

std::string spelling(const PerAxis& option) {
  return option.is_bare() ? message(option.entries()[0]) : message(option.entries());
}

/// Returns an option's entry for each of `count` spatial axes, and checks that none is below
/// `least`. If the option is one integer rather than a list, that integer is used for every axis.
Dims entries_of(const char* name, const PerAxis& option, std::size_t count, std::int64_t least) {
  if (!option.is_bare() && option.entries().size() != count) {
    fail<ValueError>(name, " is ", spelling(option), ", but must be an integer or have one entry ",
                     "for each of the ", count, " spatial axes");
  }
  Dims entries;
  for (std::size_t i = 0; i < count; ++i) {
    entries.push_back(option.entries()[option.is_bare() ? 0 : i]);
    if (entries.back() < least) {
      fail<ValueError>(name, " is ", spelling(option), ", but must be at least ", least);
    }
  }
  return entries;
}

std::size_t count_spatial_axes(const char* name, const PerAxis& sizes, std::size_t rank) {
  if (!sizes.is_bare()) {
    if (sizes.entries().empty() || sizes.entries().size() > kMaxSpatial) {
      fail<ValueError>(name, " is ", spelling(sizes), ", but must have 1 to 3 entries");
    }
    return sizes.entries().size();
  }
  if (rank == 1) return 1;
  if (rank == 4 || rank == 5) return rank - 2;
  const std::int64_t size = sizes.entries()[0];
  fail<ValueError>(name, " is ", size, ", which is ambiguous at rank ", rank, ": write ",
                   Dims(size), " for one spatial axis", rank == 2 ? " or " : ", ", Dims(size, size),
                   " for two",
                   rank == 2 ? "" : message(" or ", Dims(size, size, size), " for three"));
}

/// Works out the number of windows and the padding in front of them, for an axis whose length,
/// kernel, stride and dilation are set. `number` is the axis's number, for error messages.
void place_windows(WindowAxis& axis, std::size_t number, std::int64_t before, std::int64_t after,
                   const PoolOptions& options) {
  const Wide span = Wide{axis.dilation} * (axis.kernel - 1) + 1;
  const auto describe = [&] {
    return message("along axis ", number, ", of length ", axis.length, " with padding ",
                   Dims(before, after), ", kernel ", axis.kernel, " and dilation ", axis.dilation);
  };
  const Wide padded = Wide{axis.length} + before + after;
  if (span + padded > kLongestReach) {
    fail<ValueError>(describe(), ", the window and the padded length must total less than 2^62");
  }

  const Padding::Form form = options.padding.form();
  if (form == Padding::Form::listed) {
    const Wide room = padded - span + (options.ceil_mode ? axis.stride - 1 : 0);
    axis.outputs = room < 0 ? 0 : static_cast<std::int64_t>(room / axis.stride + 1);
    axis.before = before;
    // ceil_mode rounds the number of windows up. If the last window would then start after the
    // input's last element, it is dropped.
    if (options.ceil_mode && Wide{axis.outputs - 1} * axis.stride >= axis.length + before) {
      --axis.outputs;
    }
  } else {
    axis.outputs = divide_up(axis.length, axis.stride);
    const auto total = static_cast<std::int64_t>(
        std::max<Wide>(Wide{axis.outputs - 1} * axis.stride + span - axis.length, 0));
    axis.before = (total + (form == Padding::Form::same_lower ? 1 : 0)) / 2;
  }
  if (axis.outputs < 1) {
    fail<ValueError>(describe(), ", no window fits: it spans ", static_cast<std::int64_t>(span));
  }
  // If there is only one window, the stride has no effect, and if the kernel has only one tap, the
  // dilation has none. The caller may have passed a huge value in such a case, so it is reset to 1
  // before later arithmetic can overflow with it.
  if (axis.outputs == 1) axis.stride = 1;
  if (axis.kernel == 1) axis.dilation = 1;
}

}  // namespace

Range WindowAxis::outputs_over(Range coordinates) const {
  if (is_adaptive) {
    return {scale_down(coordinates.begin, outputs, length),
            scale_up(coordinates.end, outputs, length)};
  }
  return {divide_up(std::max<std::int64_t>(coordinates.begin + before - span() + 1, 0), stride),
          std::min(divide_up(coordinates.end + before, stride), outputs)};
}

Range WindowAxis::inner_outputs() const {
  const std::int64_t begin = std::min(divide_up(before, stride), outputs);
  const std::int64_t last_origin = length + before - span();
  return {begin, std::clamp(last_origin < 0 ? 0 : last_origin / stride + 1, begin, outputs)};
}

bool WindowAxis::has_empty_window() const {
  if (taps(0).empty() || taps(outputs - 1).empty()) return true;
  // If the dilation exceeds the input's length, a window in the middle can be empty too, with one
  // tap before the input and the next tap after it. It is enough to test the first length + 1
  // windows. If each of those has a tap in the input, then two of them hit the same element, as
  // there are only `length` elements, and from there on the windows repeat the same pattern of
  // hits.
  for (std::int64_t i = 1; dilation > length && i < std::min(outputs, length + 1); ++i) {
    if (taps(i).empty()) return true;
  }
  return false;
}

Dims spatial_sizes(const char* name, const PerAxis& sizes, std::size_t rank) {
  return entries_of(name, sizes, count_spatial_axes(name, sizes, rank), 1);
}

Windows::Windows(const Dims& shape, const char* option, const PerAxis& sizes, Layout layout,
                 Index index)
    : input_shape_(shape),
      pooled_shape_(shape),
      spatial_count_(count_spatial_axes(option, sizes, shape.size())),
      layout_(layout),
      index_(index) {
  count_elements(shape, 1);
  check_choice("layout", layout);
  check_choice("index", index);
  const bool has_channels = layout == Layout::channels_last;
  const std::size_t needed = spatial_count_ + (has_channels ? 1 : 0);
  if (shape.size() < needed) {
    fail<ValueError>(option, " is ", spelling(sizes), has_channels ? " and channels are last" : "",
                     ", so the input needs at least ", needed, " axes, but its shape is ", shape);
  }
  first_spatial_ = shape.size() - needed;
}

Dims Windows::shape_with(const char* option, const PerAxis& lengths, std::int64_t least) const {
  Dims shape = input_shape_;
  const Dims entries = entries_of(option, lengths, spatial_count_, least);
  std::copy(entries.begin(), entries.end(), shape.begin() + first_spatial_);
  return shape;
}

Dims Windows::spatial_lengths(const Dims& shape) const {
  return std::span(shape.begin() + first_spatial_, spatial_count_);
}

Windows Windows::regular(const Dims& shape, const PoolOptions& options) {
  Windows windows(shape, "kernel", options.kernel, options.layout, options.index);
  const std::size_t count = windows.spatial_count_;
  const auto or_default = [](const PerAxis& option, const PerAxis& other) {
    return option.entries().empty() ? other : option;
  };
  const Dims kernel = entries_of("kernel", options.kernel, count, 1);
  const Dims stride = entries_of("stride", or_default(options.stride, options.kernel), count, 1);
  const Dims dilation = entries_of("dilation", or_default(options.dilation, 1), count, 1);
  const PerAxis& padded = options.padding.before();
  if (!padded.is_bare() && padded.entries().size() != count) {
    fail<ValueError>("padding has length ", padded.entries().size(),
                     ", but must be an integer or have one entry for ", "each of the ", count,
                     " spatial axes: an integer or (before, after)");
  }
  const Dims before = entries_of("padding", options.padding.before(), count, 0);
  const Dims after = entries_of("padding", options.padding.after(), count, 0);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t number = windows.first_spatial_ + i;
    WindowAxis& axis = windows.axes_[i];
    axis = {
        .length = shape[number], .kernel = kernel[i], .stride = stride[i], .dilation = dilation[i]};
    place_windows(axis, number, before[i], after[i], options);
    windows.pooled_shape_[number] = axis.outputs;
  }
  count_elements(windows.pooled_shape_, 1);
  return windows;
}

Windows Windows::centred(const Dims& shape, const PerAxis& window, Layout layout, Index index) {
  Windows windows(shape, "window", window, layout, index);
  const Dims sizes = entries_of("window", window, windows.spatial_count_, 1);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] % 2 == 0)
      fail<ValueError>("window is ", spelling(window), ", but must be odd, to have a centre");
    const std::int64_t length = shape[windows.first_spatial_ + i];
    const std::int64_t radius = std::min({sizes[i] / 2, length, kLongestReach / 2});
    windows.axes_[i] = {
        .length = length, .outputs = length, .kernel = 2 * radius + 1, .before = radius};
  }
  return windows;
}

Windows Windows::adaptive(const Dims& shape, const PerAxis& output_size,
                          const PoolOptions& options) {
  Windows windows(shape, "output_size", output_size, options.layout, options.index);
  if (options.index == Index::window) {
    fail<ValueError>(
        "index must be 'plane', 'sample' or 'tensor' for adaptive windows, not 'window'");
  }
  windows.pooled_shape_ = windows.shape_with("output_size", output_size, 1);
  count_elements(windows.pooled_shape_, 1);
  for (std::size_t i = 0; i < windows.spatial_count_; ++i) {
    const std::size_t number = windows.first_spatial_ + i;
    const std::int64_t length = shape[number];
    const std::int64_t outputs = windows.pooled_shape_[number];
    if (length == 0 || length >= kLongestReach) {
      fail<ValueError>("axis ", number, " has length ", length,
                       ", but adaptive windows need 1 to 2^62");
    }
    const bool is_even = length % outputs == 0;
    windows.axes_[i] = {.length = length,
                        .outputs = outputs,
                        .kernel = length / outputs + (is_even ? 0 : 2),
                        .stride = outputs == 1 ? 1 : divide_up(length, outputs),
                        .is_adaptive = !is_even};
  }
  return windows;
}

Windows Windows::regular_behind(const Dims& pooled, const PerAxis& input_size,
                                const PoolOptions& options) {
  const Windows axes(pooled, "kernel", options.kernel, options.layout, options.index);
  Windows windows = regular(axes.shape_with("input_size", input_size, 0), options);
  if (windows.pooled_shape_ != pooled) {
    fail<ValueError>("input_size is ", spelling(input_size), ", which these windows pool to shape ",
                     windows.pooled_shape_, ", but indices has shape ", pooled);
  }
  return windows;
}

Windows Windows::adaptive_behind(const Dims& pooled, const PerAxis& input_size,
                                 const PoolOptions& options) {
  const Windows axes(pooled, "input_size", input_size, options.layout, options.index);
  return adaptive(axes.shape_with("input_size", input_size, 1), axes.spatial_lengths(pooled),
                  options);
}

bool Windows::counts(std::size_t axis) const {
  if (axis >= first_spatial_ && axis < first_spatial_ + spatial_count_) return true;
  const bool is_channel =
      layout_ == Layout::channels_last ? axis > first_spatial_ : axis + 1 == first_spatial_;
  return index_ == Index::tensor || (index_ == Index::sample && is_channel);
}

std::int64_t Windows::index_weight(std::size_t axis) const {
  if (!counts(axis)) return 0;
  std::int64_t weight = 1;
  for (std::size_t inner = axis + 1; inner < input_shape_.size(); ++inner) {
    if (!counts(inner)) continue;
    weight *= index_ == Index::window ? axes_[inner - first_spatial_].kernel
                                      : std::max<std::int64_t>(input_shape_[inner], 1);
  }
  return weight;
}

std::int64_t Windows::largest_index() const {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < input_shape_.size(); ++axis) {
    if (!counts(axis)) continue;
    const std::int64_t length =
        index_ == Index::window ? axes_[axis - first_spatial_].kernel : input_shape_[axis];
    if (__builtin_mul_overflow(count, length, &count)) {
      fail<ValueError>("index is 'window', so the kernel must have fewer than 2^63 taps");
    }
  }
  return count - 1;
}

bool Windows::has_empty_window() const {
  return std::any_of(axes_.begin(), axes_.end(),
                     [](const WindowAxis& axis) { return axis.has_empty_window(); });
}

}  // namespace argpeak::core

argpeak::Dims argpeak::pooled_shape(const Dims& shape, const PoolOptions& options) {
  return core::Windows::regular(shape, options).pooled_shape();
}
