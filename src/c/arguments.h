// Converts the C API's arguments to the library's types. Only their form is checked here, such as
// null pointers and unknown constants; core::check() decides whether the values make sense.
#pragma once

// clang-format off
#include "api/dlpack_abi.h"
#include "argpeak/c.h"
// clang-format on

#include <algorithm>
#include <cstring>

#include "argpeak/argpeak.h"
#include "core/dlpack_devices.h"
#include "core/message.h"

namespace argpeak::c {

template <typename T>
T& required(const char* name, T* pointer) {
  if (pointer == nullptr) core::fail<ValueError>(name, " is null, but must be given");
  return *pointer;
}

/// Gives the queue for the device that holds x. `handle` is the caller's CUDA stream or OpenCL
/// command queue, and is ignored for host memory.
Queue queue_of(const char* name, const DLTensor* x, void* handle);
MutableView view_of(const char* name, const DLTensor* tensor, const Queue& queue);
/// Makes a view that has the tensor's type and shape, but does not point at its data. The _shape
/// functions pass this view to core::check(), to learn a result's shape. Its elements must never be
/// read.
View stand_in(const char* name, const DLTensor* tensor);
Dims dims_of(const char* name, const std::int64_t* entries, std::int32_t count);

Order order_of(std::int32_t order, bool allows_magnitudes);
ReduceOptions options_of(const argpeak_reduce_options& given);
QuantileOptions options_of(const argpeak_reduce_options& given, std::int32_t method);
Quantiles quantiles_of(const double* q, std::int64_t count);
TopKOptions options_of(const argpeak_topk_options& given);
LikelyOptions options_of(const argpeak_likely_options& given);
LogProbabilityOptions log_options_of(const argpeak_likely_options& given);
SampleOptions options_of(const argpeak_sample_options& given);
ResizeOptions options_of(const argpeak_resize_options& given);
ThresholdOptions threshold_options_of(const argpeak_resize_options& given);
PoolOptions options_of(const argpeak_pool_options& given);
PeakOptions options_of(const argpeak_peak_options& given, DType dtype);
LocalOptions options_of(const argpeak_local_options& given, DType dtype);
/// Reads an option that has one entry for each spatial axis. Throws unless `spatial_count` is from
/// 1 to 3.
PerAxis per_axis(const char* name, const std::int64_t* entries, std::int32_t spatial_count);

template <typename Options>
inline constexpr Options kDefaults{};
template <>
inline constexpr argpeak_topk_options kDefaults<argpeak_topk_options>{.axis = -1};
template <>
inline constexpr argpeak_likely_options kDefaults<argpeak_likely_options>{.axis = -1,
                                                                          .temperature = 1};
template <>
inline constexpr argpeak_sample_options kDefaults<argpeak_sample_options>{.axis = -1,
                                                                          .temperature = 1};
template <>
inline constexpr argpeak_resize_options kDefaults<argpeak_resize_options>{.spatial_count = 2};
template <>
inline constexpr argpeak_pool_options kDefaults<argpeak_pool_options>{.spatial_count = 2,
                                                                      .dilation = {1, 1, 1}};
template <>
inline constexpr argpeak_peak_options kDefaults<argpeak_peak_options>{.spatial_count = 2};

/// Throws if `size` cannot be the sizeof of an options struct. The size need not match this
/// library's struct, because the caller may have been compiled with an older or newer argpeak/c.h.
/// A newer version may append fields to a struct, and their default is always 0.
void check_size(std::size_t size);

template <typename Options>
void init(Options* options, std::size_t size) {
  check_size(size);
  std::memset(&required("options", options), 0, size);
  std::memcpy(options, &kDefaults<Options>, std::min(size, sizeof(Options)));
  options->size = size;
}

/// Copies the caller's options into this version's struct, or gives the defaults if `given` is
/// null. Fields that an older, shorter struct lacks get their defaults. A newer, longer struct is
/// refused if it sets a field that this version does not have.
template <typename Options>
Options whole(const Options* given) {
  Options options = kDefaults<Options>;
  if (given == nullptr) return options;
  const std::size_t size = given->size;
  check_size(size);
  const std::size_t known = std::min(size, sizeof(Options));
  std::memcpy(&options, given, known);
  const auto* bytes = reinterpret_cast<const unsigned char*>(given);
  if (std::any_of(bytes + known, bytes + size, [](unsigned char byte) { return byte != 0; }))
    throw ValueError("options sets a field that argpeak " ARGPEAK_VERSION " does not have");
  return options;
}

}  // namespace argpeak::c
