// Converts the C API's tensors and options structs (see argpeak/c.h) to the library's C++ types. C
// has no std::optional, so an optional field comes with a flag, as `k` does with `has_k`. The
// functions here refuse a field that is set but would be ignored, so that a caller's slip gives an
// error rather than a wrong answer.
#include "c/arguments.h"

#include <array>
#include <span>

#include "core/choices.h"

namespace argpeak::c {
namespace {

/// Checks that the constant `given` is an index into `names`, and returns it. The check must come
/// before the cast to a narrower enum, which could make a bad value look valid.
std::size_t place_among(const char* name, std::int32_t given, std::span<const char* const> names) {
  if (given < 0 || given >= std::ssize(names)) core::fail_choice(name, names, core::message(given));
  return static_cast<std::size_t>(given);
}

template <typename Enum>
Enum choice(const char* name, std::int32_t given) {
  return static_cast<Enum>(place_among(name, given, core::kNames<Enum>));
}

/// Reads the has_ flag of the option `name`. It throws if the option has a value but its flag is
/// not set, because ignoring that value would silently change the answer.
bool is_set(const char* name, std::int32_t flag, bool has_value) {
  if (flag == 0 && has_value)
    core::fail<ValueError>(name, " is given, so has_", name, " must be set");
  return flag != 0;
}

template <typename T>
std::optional<T> flagged(const char* name, std::int32_t flag, T value) {
  return is_set(name, flag, value != 0) ? std::optional(value) : std::nullopt;
}

/// Throws if the caller has set a field that this call would ignore, since the answer would not be
/// the one that they expect.
void check_unused(const char* name, bool is_given, const char* reason) {
  if (is_given) core::fail<ValueError>(name, " is set, but has no meaning ", reason);
}

/// Checks an array with an entry for each of up to 3 spatial axes, of which the call reads only the
/// first `used`. Throws unless every other entry has its default value, `unset`.
void check_unused(const char* name, std::span<const std::int64_t, 3> entries, std::int32_t used,
                  const char* reason, std::int64_t unset = 0) {
  for (std::int32_t i = std::max(used, 0); i < 3; ++i) {
    if (entries[i] != unset)
      core::fail<ValueError>(name, "[", i, "] is ", entries[i], ", but has no meaning ", reason);
  }
}

constexpr const char* kPastTheAxes = "beyond spatial_count";

void check_reserved(std::int32_t reserved) {
  if (reserved != 0) core::fail<ValueError>("reserved is ", reserved, ", but must be 0");
}

template <typename Options>
Axes axes_of(const Options& given) {
  if (!is_set("axes", given.has_axes, given.axis_count != 0 || given.axes != nullptr))
    return Axes::all();
  return dims_of("axes", given.axes, given.axis_count);
}

template <typename Options>
Over over_of(const Options& given, std::int32_t center = 0, const DLTensor* stops = nullptr) {
  const bool has_count = given.has_over_count != 0 || given.over_count != 0;
  const bool is_filled = given.over != 0 || given.over_n != 0 || given.over_list != nullptr ||
                         center != 0 || stops != nullptr || has_count;
  if (!is_set("over", given.has_over, is_filled)) return {};
  constexpr std::array kForms{"blocks", "offsets", "labels", "rolling", "running", "ranges"};
  const std::size_t form = place_among("over", given.over, kForms);
  const bool takes_n = form == ARGPEAK_OVER_BLOCKS || form == ARGPEAK_OVER_ROLLING;
  const bool takes_list =
      form == ARGPEAK_OVER_OFFSETS || form == ARGPEAK_OVER_LABELS || form == ARGPEAK_OVER_RANGES;
  check_unused("over_n", given.over_n != 0 && !takes_n, "except for blocks and rolling windows");
  check_unused("over_list", given.over_list != nullptr && !takes_list,
               "except for offsets, labels and ranges");
  check_unused("over_stops", stops != nullptr && form != ARGPEAK_OVER_RANGES, "except for ranges");
  check_unused("over_center", center != 0 && form != ARGPEAK_OVER_ROLLING,
               "except for rolling windows");
  check_unused("over_count", has_count && form != ARGPEAK_OVER_LABELS, "except for labels");
  switch (form) {
    case ARGPEAK_OVER_BLOCKS:
      return Blocks{given.over_n};
    case ARGPEAK_OVER_OFFSETS:
      return Offsets{view_of("over_list", given.over_list, {})};
    case ARGPEAK_OVER_LABELS:
      return Labels{view_of("over_list", given.over_list, {}),
                    flagged("over_count", given.has_over_count, given.over_count)};
    case ARGPEAK_OVER_ROLLING:
      return Rolling{given.over_n, center != 0};
    case ARGPEAK_OVER_RANGES:
      return Ranges{view_of("over_list", given.over_list, {}), view_of("over_stops", stops, {})};
    default:
      return Running{};
  }
}

Padding padding_of(const argpeak_pool_options& given) {
  constexpr std::array kForms{"listed", "same", "same_lower"};
  const std::size_t form = place_among("padding", given.padding, kForms);
  const bool is_listed = form == ARGPEAK_PADDING_LISTED;
  for (const auto& [name, entries] : {std::pair{"padding_before", &given.padding_before},
                                      std::pair{"padding_after", &given.padding_after}}) {
    check_unused(name, *entries, is_listed ? given.spatial_count : 0,
                 is_listed ? kPastTheAxes : "with a named padding");
  }
  if (form == ARGPEAK_PADDING_SAME) return Padding::same();
  if (form == ARGPEAK_PADDING_SAME_LOWER) return Padding::same_lower();
  return Padding::listed(dims_of("padding", given.padding_before, given.spatial_count),
                         dims_of("padding", given.padding_after, given.spatial_count));
}

bool is_any_set(std::span<const std::int64_t, 3> entries) {
  return std::any_of(entries.begin(), entries.end(), [](std::int64_t entry) { return entry != 0; });
}

void check_adaptive(const argpeak_pool_options& given) {
  constexpr const char* kReason = "with output_size";
  check_unused("output_size", given.output_size, given.spatial_count, kPastTheAxes);
  check_unused("kernel", given.kernel, 0, kReason);
  check_unused("stride", given.has_stride != 0 || is_any_set(given.stride), kReason);
  check_unused(
      "padding",
      given.padding != 0 || is_any_set(given.padding_before) || is_any_set(given.padding_after),
      kReason);
  check_unused("dilation", given.dilation, 0, kReason, 1);
  check_unused("ceil_mode", given.ceil_mode != 0, kReason);
}

std::optional<Number> threshold_of(const argpeak_threshold& given, DType dtype) {
  const auto real = flagged("real", given.has_real, given.real);
  const auto integer = flagged("integer", given.has_integer, given.integer);
  if (!integer) return real;
  if (real) throw ValueError("threshold has a real and an integer, but may have one");
  if (dtype == DType::uint64) return static_cast<std::uint64_t>(*integer);
  return integer;
}

/// Gives a setting that may be one number, called `name`, or an array, called `array_name`. It
/// throws if both are set.
Setting number_or_array(const char* name, const Setting& number, bool is_number_given,
                        const char* array_name, const DLTensor* array) {
  if (array == nullptr) return number;
  if (is_number_given) core::fail<ValueError>(name, " and ", array_name, " are both set: set one");
  return View(view_of(array_name, array, {}));
}

template <typename Options>
Setting temperature_of(const Options& given) {
  return number_or_array("temperature", given.temperature, given.temperature != 1, "temperatures",
                         given.temperatures);
}

template <typename T>
Setting filter_of(const char* name, std::int32_t flag, T value, const char* array_name,
                  const DLTensor* array) {
  return number_or_array(name, flagged(name, flag, value), flag != 0, array_name, array);
}

/// Reads the option `box`, the rectangle of the input to resize, which has two numbers for each
/// spatial axis. The caller must have checked given.spatial_count, because it decides how many
/// numbers are read.
Rectangle box_of(const argpeak_resize_options& given) {
  if (given.box == nullptr) return {};
  return std::vector(given.box, given.box + std::ptrdiff_t{2} * given.spatial_count);
}

const DLTensor& checked(const char* name, const DLTensor* given) {
  const DLTensor& tensor = required(name, given);
  if (tensor.ndim < 0 || tensor.ndim > static_cast<std::int32_t>(kMaxRank))
    core::fail<ValueError>(name, " has ndim ", tensor.ndim, ", but must have 0 to ", kMaxRank);
  if (tensor.ndim > 0 && tensor.shape == nullptr)
    core::fail<ValueError>(name, " has a null shape, which only ndim 0 allows");
  return tensor;
}

}  // namespace

Queue queue_of(const char* name, const DLTensor* x, void* handle) {
  const auto [type, number] = required(name, x).device;
  if (type == detail::kDLPackCuda || type == detail::kDLPackCudaManaged)
    return Queue::cuda(static_cast<CUstream_st*>(handle), number);
  if (type != detail::kDLPackOpenCl) return {};
  if (handle == nullptr)
    core::fail<ValueError>(name, " is in OpenCL memory, so queue must be a cl_command_queue");
  return Queue::opencl(static_cast<_cl_command_queue*>(handle));
}

MutableView view_of(const char* name, const DLTensor* tensor, const Queue& queue) {
  const DLTensor& given = checked(name, tensor);
  try {
    return from_dlpack(given, queue);
  } catch (const TypeError& error) {
    core::fail<TypeError>(name, ": ", error.what());
  } catch (const ValueError& error) {
    core::fail<ValueError>(name, ": ", error.what());
  }
}

View stand_in(const char* name, const DLTensor* tensor) {
  static std::int64_t element = 0;
  const DLTensor& given = checked(name, tensor);
  const DLTensor blank{&element, {detail::kDLPackCpu, 0}, given.ndim, given.dtype, given.shape};
  return view_of(name, &blank, {});
}

Dims dims_of(const char* name, const std::int64_t* entries, std::int32_t count) {
  if (count < 0 || count > static_cast<std::int32_t>(kMaxRank))
    core::fail<ValueError>(name, " has ", count, " entries, but must have 0 to ", kMaxRank);
  if (count == 0) return {};
  return std::span(&required(name, entries), static_cast<std::size_t>(count));
}

PerAxis per_axis(const char* name, const std::int64_t* entries, std::int32_t spatial_count) {
  if (spatial_count < 1 || spatial_count > 3)
    core::fail<ValueError>("spatial_count is ", spatial_count, ", but must be from 1 to 3");
  return dims_of(name, entries, spatial_count);
}

Order order_of(std::int32_t order, bool allows_magnitudes) {
  const std::span<const char* const> names = core::kNames<Order>;
  return static_cast<Order>(
      place_among("order", order, allows_magnitudes ? names : names.first(2)));
}

ReduceOptions options_of(const argpeak_reduce_options& given) {
  return {.axes = axes_of(given),
          .keepdims = given.keepdims != 0,
          .nan = choice<Nan>("nan", given.nan),
          .ties = choice<Ties>("ties", given.ties),
          .over = over_of(given, given.over_center, given.over_stops)};
}

QuantileOptions options_of(const argpeak_reduce_options& given, std::int32_t method) {
  check_unused("order", given.order != 0, "for quantiles");
  const ReduceOptions shared = options_of(given);
  return {.axes = shared.axes,
          .method = choice<QuantileMethod>("method", method),
          .keepdims = shared.keepdims,
          .nan = shared.nan,
          .ties = shared.ties,
          .over = shared.over};
}

Quantiles quantiles_of(const double* q, std::int64_t count) {
  if (count < 0) core::fail<ValueError>("q_count is ", count, ", but must be 0 or more");
  if (count > 0) required("q", q);
  return std::vector(q, q + count);
}

TopKOptions options_of(const argpeak_topk_options& given) {
  check_reserved(given.reserved);
  return {.axis = given.axis,
          .order = order_of(given.order, true),
          .nan = choice<Nan>("nan", given.nan),
          .ties = choice<Ties>("ties", given.ties),
          .sorted = given.unsorted == 0,
          .over = over_of(given)};
}

LikelyOptions options_of(const argpeak_likely_options& given) {
  check_reserved(given.reserved);
  return {.axis = given.axis,
          .k = flagged("k", given.has_k, given.k),
          .temperature = temperature_of(given),
          .log = given.log != 0,
          .ties = choice<Ties>("ties", given.ties)};
}

LogProbabilityOptions log_options_of(const argpeak_likely_options& given) {
  constexpr const char* kReason = "for given indices";
  const LikelyOptions shared = options_of(given);
  check_unused("k", given.has_k != 0, kReason);
  check_unused("log", given.log != 0, kReason);
  check_unused("ties", given.ties != 0, kReason);
  return {.axis = shared.axis, .temperature = shared.temperature};
}

SampleOptions options_of(const argpeak_sample_options& given) {
  return {.axis = given.axis,
          .temperature = temperature_of(given),
          .top_k = filter_of("top_k", given.has_top_k, given.top_k, "top_ks", given.top_ks),
          .top_p = filter_of("top_p", given.has_top_p, given.top_p, "top_ps", given.top_ps),
          .min_p = filter_of("min_p", given.has_min_p, given.min_p, "min_ps", given.min_ps),
          .check = given.unchecked == 0};
}

ResizeOptions options_of(const argpeak_resize_options& given) {
  check_reserved(given.reserved);
  check_unused("output_size", given.output_size, given.spatial_count, kPastTheAxes);
  return {.layout = choice<Layout>("layout", given.layout),
          .align_corners = given.align_corners != 0,
          .nan = choice<Nan>("nan", given.nan),
          .ties = choice<Ties>("ties", given.ties),
          .box = box_of(given)};
}

ThresholdOptions threshold_options_of(const argpeak_resize_options& given) {
  constexpr const char* kReason = "for a threshold";
  check_unused("layout", given.layout != 0, kReason);
  check_unused("nan", given.nan != 0, kReason);
  check_unused("ties", given.ties != 0, kReason);
  const ResizeOptions shared = options_of(given);
  return {.box = shared.box, .align_corners = shared.align_corners};
}

PoolOptions options_of(const argpeak_pool_options& given) {
  PoolOptions options{.layout = choice<Layout>("layout", given.layout),
                      .index = choice<Index>("index", given.index),
                      .nan = choice<Nan>("nan", given.nan),
                      .ties = choice<Ties>("ties", given.ties)};
  if (is_set("output_size", given.has_output_size, is_any_set(given.output_size))) {
    check_adaptive(given);
    return options;
  }
  options.kernel = per_axis("kernel", given.kernel, given.spatial_count);
  if (is_set("stride", given.has_stride, is_any_set(given.stride)))
    options.stride = per_axis("stride", given.stride, given.spatial_count);
  options.padding = padding_of(given);
  options.dilation = per_axis("dilation", given.dilation, given.spatial_count);
  check_unused("kernel", given.kernel, given.spatial_count, kPastTheAxes);
  check_unused("stride", given.stride, given.spatial_count, kPastTheAxes);
  check_unused("dilation", given.dilation, given.spatial_count, kPastTheAxes, 1);
  options.ceil_mode = given.ceil_mode != 0;
  return options;
}

PeakOptions options_of(const argpeak_peak_options& given, DType dtype) {
  check_reserved(given.reserved);
  check_unused("window", given.window, given.spatial_count, kPastTheAxes);
  return {.threshold = threshold_of(given.threshold, dtype),
          .k = flagged("k", given.has_k, given.k),
          .per = choice<Per>("per", given.per),
          .layout = choice<Layout>("layout", given.layout),
          .ties = choice<Ties>("ties", given.ties)};
}

LocalOptions options_of(const argpeak_local_options& given, DType dtype) {
  return {.axes = axes_of(given),
          .threshold = threshold_of(given.threshold, dtype),
          .distance = flagged("distance", given.has_distance, given.distance),
          .prominence = flagged("prominence", given.has_prominence, given.prominence),
          .border = given.border,
          .k = flagged("k", given.has_k, given.k)};
}

void check_size(std::size_t size) {
  // Every options struct is far smaller than this, so a larger size is taken to be garbage.
  constexpr std::size_t kLargest = 1024;
  // The lower limit catches a common slip: passing the sizeof of a pointer to the struct. The last
  // test holds because the sizeof of a struct is always a multiple of its alignment.
  if (size <= sizeof(void*) || size > kLargest || size % alignof(argpeak_reduce_options) != 0) {
    core::fail<ValueError>("options has size ", size,
                           ", but must have the struct's: pass its sizeof to its _init function");
  }
}

}  // namespace argpeak::c
