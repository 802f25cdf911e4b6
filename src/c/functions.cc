// The functions of the C API, argpeak/c.h. Each converts its arguments to C++ types (see
// arguments.h), packs them into a request (see core/requests.h), and checks and runs the request.
// Exceptions must not reach a C caller, so status_of() turns them into a status code and a message.
#include <array>
#include <cstdio>
#include <memory>
#include <new>
#include <stdexcept>

#include "api/run.h"
#include "c/arguments.h"

namespace argpeak::c {
namespace {

using core::Overlap;
using core::Returns;

/// The message of this thread's last error. The buffer has a fixed size, so that storing a message
/// never allocates, and an out-of-memory error can be reported too.
thread_local std::array<char, 1024> last_error;

argpeak_status failure(argpeak_status status, const char* message) {
  std::snprintf(last_error.data(), last_error.size(), "%s", message);
  return status;
}

template <typename Call>
argpeak_status status_of(const Call& call) {
  try {
    call();
    return ARGPEAK_OK;
  } catch (const TypeError& error) {
    return failure(ARGPEAK_TYPE_ERROR, error.what());
  } catch (const std::invalid_argument& error) {
    return failure(ARGPEAK_VALUE_ERROR, error.what());
  } catch (const DeviceMemoryError& error) {
    return failure(ARGPEAK_MEMORY_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return failure(ARGPEAK_MEMORY_ERROR, "out of memory");
  } catch (const std::length_error&) {
    return failure(ARGPEAK_MEMORY_ERROR, "out of memory");
  } catch (const std::exception& error) {
    return failure(ARGPEAK_DEVICE_ERROR, error.what());
  }
}

struct Named {
  const char* name;
  const DLTensor* tensor;
};

template <typename Request, typename... Outputs>
void write(const Request& request, const Outputs&... outputs) {
  api::into(request, view_of(outputs.name, outputs.tensor, request.x->memory().queue)...);
}

View input(const char* name, const DLTensor* x, void* queue) {
  return view_of(name, x, queue_of(name, x, queue));
}

View host_input(const char* name, const DLTensor* x) {
  if (required(name, x).device.device_type == detail::kDLPackOpenCl)
    core::fail<DeviceError>(name, " is in OpenCL memory, but this call runs only on the host");
  return view_of(name, x, {});
}

template <typename Given, typename... More>
auto options_with_mask(const Given& given, const View& x, More... more) {
  auto options = options_of(given, more...);
  if (given.where != nullptr) options.where = view_of("where", given.where, x.memory().queue);
  return options;
}

void give_shape(const Dims& lengths, std::int32_t* ndim, std::int64_t* shape) {
  if (!lengths.empty()) required("shape", shape);
  required("ndim", ndim) = static_cast<std::int32_t>(lengths.size());
  std::copy(lengths.begin(), lengths.end(), shape);
}

template <typename... Outputs>
void reduce(const DLTensor* tensor, const argpeak_reduce_options* from, Returns returns,
            const Outputs&... outputs) {
  const argpeak_reduce_options given = whole(from);
  const View x = input("x", tensor, given.queue);
  const ReduceOptions options = options_with_mask(given, x);
  const bool is_both = core::side_count(returns) == 2;
  const Order order = order_of(given.order, !is_both);
  write(core::ReduceRequest{&x, is_both ? Order::min : order, returns, options}, outputs...);
}

template <typename Use>
void with_pool_request(const View& x, const argpeak_pool_options& given, bool with_indices,
                       const Use& use) {
  const PerAxis output_size = per_axis("output_size", given.output_size, given.spatial_count);
  use(core::PoolRequest{&x, order_of(given.order, false), with_indices, options_of(given),
                        given.has_output_size != 0 ? &output_size : nullptr});
}

template <typename Use>
void with_unpool_request(const View& x, const View& indices, const std::int64_t* input_size,
                         const argpeak_pool_options& given, Overlap overlap, const Use& use) {
  use(core::UnpoolRequest{&x, &indices, per_axis("input_size", input_size, given.spatial_count),
                          overlap, options_of(given), given.has_output_size != 0});
}

argpeak_status unpool(Named pooled, const DLTensor* indices, const std::int64_t* input_size,
                      const argpeak_pool_options* options, Overlap overlap, const DLTensor* out) {
  return status_of([&] {
    const argpeak_pool_options given = whole(&required("options", options));
    const View x = input(pooled.name, pooled.tensor, given.queue);
    with_unpool_request(x, view_of("indices", indices, x.memory().queue), input_size, given,
                        overlap, [&](const auto& request) { write(request, Named{"out", out}); });
  });
}

template <typename Search>
argpeak_status deliver(const DLTensor* x, DLManagedTensor** values, DLManagedTensor** coordinates,
                       const Search& search) {
  for (DLManagedTensor** result : {values, coordinates}) {
    if (result != nullptr) *result = nullptr;
  }
  return status_of([&] {
    required("values", values);
    required("coordinates", coordinates);
    const Peaks peaks = search(host_input("x", x));
    const auto drop = [](DLManagedTensor* tensor) { tensor->deleter(tensor); };
    std::unique_ptr<DLManagedTensor, decltype(drop)> first(to_dlpack<DLManagedTensor>(peaks.values),
                                                           drop);
    *coordinates = to_dlpack<DLManagedTensor>(peaks.coordinates);
    *values = first.release();
  });
}

}  // namespace
}  // namespace argpeak::c

using namespace argpeak;
using namespace argpeak::c;

const char* argpeak_last_error() { return last_error.data(); }

const char* argpeak_version() { return ARGPEAK_VERSION; }

argpeak_status argpeak_set_num_threads(std::int32_t n) {
  return status_of([&] { set_num_threads(n); });
}

argpeak_status argpeak_reduce_options_init(argpeak_reduce_options* options, std::size_t size) {
  return status_of([&] { init(options, size); });
}

argpeak_status argpeak_topk_options_init(argpeak_topk_options* options, std::size_t size) {
  return status_of([&] { init(options, size); });
}

argpeak_status argpeak_likely_options_init(argpeak_likely_options* options, std::size_t size) {
  return status_of([&] { init(options, size); });
}

argpeak_status argpeak_sample_options_init(argpeak_sample_options* options, std::size_t size) {
  return status_of([&] { init(options, size); });
}

argpeak_status argpeak_resize_options_init(argpeak_resize_options* options, std::size_t size) {
  return status_of([&] { init(options, size); });
}

argpeak_status argpeak_pool_options_init(argpeak_pool_options* options, std::size_t size) {
  return status_of([&] { init(options, size); });
}

argpeak_status argpeak_peak_options_init(argpeak_peak_options* options, std::size_t size) {
  return status_of([&] { init(options, size); });
}

argpeak_status argpeak_local_options_init(argpeak_local_options* options, std::size_t size) {
  return status_of([&] { init(options, size); });
}

argpeak_status argpeak_reduce_shape(const DLTensor* x, const argpeak_reduce_options* options,
                                    std::int32_t* ndim, std::int64_t* shape) {
  return status_of([&] {
    const argpeak_reduce_options given = whole(options);
    order_of(given.order, true);
    give_shape(reduced_shape(stand_in("x", x).shape(), options_of(given)), ndim, shape);
  });
}

argpeak_status argpeak_reduce(const DLTensor* x, const argpeak_reduce_options* options,
                              const DLTensor* values, const DLTensor* indices) {
  return status_of([&] {
    if (indices == nullptr) return reduce(x, options, Returns::values, Named{"values", values});
    if (values == nullptr) return reduce(x, options, Returns::indices, Named{"indices", indices});
    reduce(x, options, Returns::values_and_indices, Named{"values", values},
           Named{"indices", indices});
  });
}

argpeak_status argpeak_minmax(const DLTensor* x, const argpeak_reduce_options* options,
                              const DLTensor* min, const DLTensor* max) {
  return status_of(
      [&] { reduce(x, options, Returns::both_values, Named{"min", min}, Named{"max", max}); });
}

argpeak_status argpeak_argminmax(const DLTensor* x, const argpeak_reduce_options* options,
                                 const DLTensor* min, const DLTensor* max) {
  return status_of(
      [&] { reduce(x, options, Returns::both_indices, Named{"min", min}, Named{"max", max}); });
}

argpeak_status argpeak_topk_shape(const DLTensor* x, std::int64_t k,
                                  const argpeak_topk_options* options, std::int32_t* ndim,
                                  std::int64_t* shape) {
  return status_of([&] {
    const View blank = stand_in("x", x);
    give_shape(check(core::TopKRequest{&blank, k, options_of(whole(options))}, {}).shape, ndim,
               shape);
  });
}

argpeak_status argpeak_topk(const DLTensor* x, std::int64_t k, const argpeak_topk_options* options,
                            const DLTensor* values, const DLTensor* indices) {
  return status_of([&] {
    const argpeak_topk_options given = whole(options);
    const View view = input("x", x, given.queue);
    write(core::TopKRequest{&view, k, options_with_mask(given, view)}, Named{"values", values},
          Named{"indices", indices});
  });
}

argpeak_status argpeak_kth(const DLTensor* x, std::int64_t k, const argpeak_reduce_options* options,
                           const DLTensor* values, const DLTensor* indices) {
  return status_of([&] {
    const argpeak_reduce_options given = whole(options);
    if (given.has_over != 0) throw ValueError("over is set, but has no meaning for kth");
    const View view = host_input("x", x);
    const ReduceOptions all = options_with_mask(given, view);
    const KthOptions own{.axes = all.axes,
                         .order = order_of(given.order, true),
                         .keepdims = all.keepdims,
                         .nan = all.nan,
                         .ties = all.ties,
                         .where = all.where};
    const core::KthRequest request{&view, k, indices != nullptr, own};
    if (indices == nullptr) return write(request, Named{"values", values});
    write(request, Named{"values", values}, Named{"indices", indices});
  });
}

argpeak_status argpeak_topk_mask(const DLTensor* x, std::int64_t k,
                                 const argpeak_reduce_options* options, const DLTensor* mask) {
  return status_of([&] {
    const argpeak_reduce_options given = whole(options);
    const View view = host_input("x", x);
    const ReduceOptions all = options_with_mask(given, view);
    const TopKMaskOptions own{.axes = all.axes,
                              .order = order_of(given.order, true),
                              .nan = all.nan,
                              .ties = all.ties,
                              .where = all.where,
                              .over = all.over};
    write(core::TopKMaskRequest{&view, k, own}, Named{"mask", mask});
  });
}

argpeak_status argpeak_quantile_shape(const DLTensor* x, std::int64_t q_count,
                                      const argpeak_reduce_options* options, std::int32_t* ndim,
                                      std::int64_t* shape) {
  return status_of([&] {
    if (q_count < 0) core::fail<ValueError>("q_count is ", q_count, ", but must be 0 or more");
    const View blank = stand_in("x", x);
    const QuantileOptions own = options_of(whole(options), ARGPEAK_QUANTILE_LINEAR);
    Dims lengths = check(core::QuantileRequest{&blank, std::vector{0.5}, false, own}, {}).shape;
    lengths[0] = q_count;
    give_shape(lengths, ndim, shape);
  });
}

argpeak_status argpeak_quantile(const DLTensor* x, const double* q, std::int64_t q_count,
                                std::int32_t method, const argpeak_reduce_options* options,
                                const DLTensor* values, const DLTensor* indices) {
  return status_of([&] {
    const View view = host_input("x", x);
    const Quantiles quantiles = quantiles_of(q, q_count);
    const QuantileOptions own = options_with_mask(whole(options), view, method);
    const core::QuantileRequest request{&view, quantiles, indices != nullptr, own};
    if (indices == nullptr) return write(request, Named{"values", values});
    write(request, Named{"values", values}, Named{"indices", indices});
  });
}

argpeak_status argpeak_median(const DLTensor* x, const argpeak_reduce_options* options,
                              const DLTensor* values) {
  return status_of([&] {
    const View view = host_input("x", x);
    const QuantileOptions own = options_with_mask(whole(options), view, ARGPEAK_QUANTILE_LINEAR);
    write(core::QuantileRequest{&view, 0.5, false, own}, Named{"values", values});
  });
}

argpeak_status argpeak_most_likely_shape(const DLTensor* logits,
                                         const argpeak_likely_options* options, std::int32_t* ndim,
                                         std::int64_t* shape) {
  return status_of([&] {
    const View blank = stand_in("logits", logits);
    give_shape(check(core::LikelyRequest{&blank, options_of(whole(options))}, {}).shape, ndim,
               shape);
  });
}

argpeak_status argpeak_most_likely(const DLTensor* logits, const argpeak_likely_options* options,
                                   const DLTensor* probabilities, const DLTensor* indices) {
  return status_of([&] {
    const View x = host_input("logits", logits);
    write(core::LikelyRequest{&x, options_with_mask(whole(options), x)},
          Named{"probabilities", probabilities}, Named{"indices", indices});
  });
}

argpeak_status argpeak_log_probabilities(const DLTensor* logits, const DLTensor* indices,
                                         const argpeak_likely_options* options,
                                         const DLTensor* values, const DLTensor* ranks) {
  return status_of([&] {
    const argpeak_likely_options given = whole(options);
    const View x = host_input("logits", logits);
    const View tokens = host_input("indices", indices);
    LogProbabilityOptions own = log_options_of(given);
    if (given.where != nullptr) own.where = host_input("where", given.where);
    const core::LogProbabilityRequest request{&x, &tokens, ranks != nullptr, own};
    if (ranks == nullptr) return write(request, Named{"values", values});
    write(request, Named{"values", values}, Named{"ranks", ranks});
  });
}

argpeak_status argpeak_sample_shape(const DLTensor* logits, const argpeak_sample_options* options,
                                    std::int32_t* ndim, std::int64_t* shape) {
  return status_of([&] {
    const View blank = stand_in("logits", logits);
    give_shape(check(core::SampleRequest{&blank, nullptr, options_of(whole(options))}, {}).shape,
               ndim, shape);
  });
}

argpeak_status argpeak_sample(const DLTensor* logits, const DLTensor* uniform,
                              const argpeak_sample_options* options, const DLTensor* indices) {
  return status_of([&] {
    const View x = host_input("logits", logits);
    const View numbers = host_input("uniform", uniform);
    write(core::SampleRequest{&x, &numbers, options_with_mask(whole(options), x)},
          Named{"indices", indices});
  });
}

argpeak_status argpeak_argmax_resized_shape(const DLTensor* x,
                                            const argpeak_resize_options* options,
                                            std::int32_t* ndim, std::int64_t* shape) {
  return status_of([&] {
    const argpeak_resize_options given = whole(&required("options", options));
    const View blank = stand_in("x", x);
    const PerAxis size = per_axis("output_size", given.output_size, given.spatial_count);
    give_shape(check(core::ResizeRequest{&blank, size, false, options_of(given)}, {}).shape, ndim,
               shape);
  });
}

argpeak_status argpeak_argmax_resized(const DLTensor* x, const argpeak_resize_options* options,
                                      const DLTensor* probabilities, const DLTensor* indices) {
  return status_of([&] {
    const argpeak_resize_options given = whole(&required("options", options));
    const View view = input("x", x, given.queue);
    const PerAxis size = per_axis("output_size", given.output_size, given.spatial_count);
    const ResizeOptions own = options_of(given);
    const core::ResizeRequest request{&view, size, probabilities != nullptr, own};
    if (probabilities == nullptr) return write(request, Named{"indices", indices});
    write(request, Named{"probabilities", probabilities}, Named{"indices", indices});
  });
}

argpeak_status argpeak_threshold_resized_shape(const DLTensor* x,
                                               const argpeak_resize_options* options,
                                               std::int32_t* ndim, std::int64_t* shape) {
  return status_of([&] {
    const argpeak_resize_options given = whole(&required("options", options));
    const View blank = stand_in("x", x);
    const PerAxis size = per_axis("output_size", given.output_size, given.spatial_count);
    const ThresholdOptions own = threshold_options_of(given);
    give_shape(check(core::ThresholdRequest{&blank, size, 0, own}, {}).shape, ndim, shape);
  });
}

argpeak_status argpeak_threshold_resized(const DLTensor* x, double threshold,
                                         const DLTensor* within,
                                         const argpeak_resize_options* options,
                                         const DLTensor* mask) {
  return status_of([&] {
    const argpeak_resize_options given = whole(&required("options", options));
    const View view = host_input("x", x);
    const PerAxis size = per_axis("output_size", given.output_size, given.spatial_count);
    ThresholdOptions own = threshold_options_of(given);
    if (within != nullptr) own.within = host_input("within", within);
    write(core::ThresholdRequest{&view, size, threshold, own}, Named{"mask", mask});
  });
}

argpeak_status argpeak_pool_shape(const DLTensor* x, const argpeak_pool_options* options,
                                  std::int32_t* ndim, std::int64_t* shape) {
  return status_of([&] {
    with_pool_request(
        stand_in("x", x), whole(&required("options", options)), false,
        [&](const auto& request) { give_shape(check(request, {}).shape, ndim, shape); });
  });
}

argpeak_status argpeak_pool(const DLTensor* x, const argpeak_pool_options* options,
                            const DLTensor* values, const DLTensor* indices) {
  return status_of([&] {
    const argpeak_pool_options given = whole(&required("options", options));
    with_pool_request(input("x", x, given.queue), given, indices != nullptr,
                      [&](const auto& request) {
                        if (indices == nullptr) return write(request, Named{"values", values});
                        write(request, Named{"values", values}, Named{"indices", indices});
                      });
  });
}

argpeak_status argpeak_unpool_shape(const DLTensor* values, const std::int64_t* input_size,
                                    const argpeak_pool_options* options, std::int32_t* ndim,
                                    std::int64_t* shape) {
  return status_of([&] {
    const View blank = stand_in("values", values);
    with_unpool_request(
        blank, View(blank.data(), DType::int64, blank.shape()), input_size,
        whole(&required("options", options)), Overlap::keep_last,
        [&](const auto& request) { give_shape(check(request, {}).shape, ndim, shape); });
  });
}

argpeak_status argpeak_unpool(const DLTensor* values, const DLTensor* indices,
                              const std::int64_t* input_size, const argpeak_pool_options* options,
                              const DLTensor* out) {
  return unpool({"values", values}, indices, input_size, options, Overlap::keep_last, out);
}

argpeak_status argpeak_pool_backward(const DLTensor* grad, const DLTensor* indices,
                                     const std::int64_t* input_size,
                                     const argpeak_pool_options* options, const DLTensor* out) {
  return unpool({"grad", grad}, indices, input_size, options, Overlap::add, out);
}

argpeak_status argpeak_find_peaks(const DLTensor* x, const argpeak_peak_options* options,
                                  DLManagedTensor** values, DLManagedTensor** coordinates) {
  return deliver(x, values, coordinates, [&](const View& view) {
    const argpeak_peak_options given = whole(&required("options", options));
    return find_peaks(view, per_axis("window", given.window, given.spatial_count),
                      options_of(given, view.dtype()));
  });
}

argpeak_status argpeak_local_extrema(const DLTensor* x, const argpeak_local_options* options,
                                     DLManagedTensor** values, DLManagedTensor** coordinates) {
  return deliver(x, values, coordinates, [&](const View& view) {
    const argpeak_local_options given = whole(options);
    return api::run(
        core::LocalRequest{&view, order_of(given.order, false), options_of(given, view.dtype())});
  });
}
