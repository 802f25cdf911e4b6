// The public functions of argpeak/pool.h. Each packs its arguments into a request (see
// core/requests.h), which a function from run.h checks and runs.
#include "argpeak/pool.h"

#include "api/run.h"

namespace argpeak {
namespace {

using core::Overlap;
using core::PoolRequest;
using core::UnpoolRequest;

PoolOptions general(const AdaptivePoolOptions& options) {
  return {.layout = options.layout,
          .index = options.index,
          .nan = options.nan,
          .ties = options.ties,
          .index_dtype = options.index_dtype,
          .device = options.device};
}

}  // namespace

#define ARGPEAK_DEFINE_POOL(order)                                                         \
  Tensor order##_pool(const View& x, const PoolOptions& options) {                         \
    return api::single(PoolRequest{&x, Order::order, false, options});                     \
  }                                                                                        \
  ValuesAndIndices order##_pool_with_indices(const View& x, const PoolOptions& options) {  \
    return api::pair(PoolRequest{&x, Order::order, true, options});                        \
  }                                                                                        \
  void order##_pool(const View& x, const MutableView& out, const PoolOptions& options) {   \
    api::into(PoolRequest{&x, Order::order, false, options}, out);                         \
  }                                                                                        \
  void order##_pool_with_indices(const View& x, const MutableView& values,                 \
                                 const MutableView& indices, const PoolOptions& options) { \
    api::into(PoolRequest{&x, Order::order, true, options}, values, indices);              \
  }

ARGPEAK_DEFINE_POOL(max)
ARGPEAK_DEFINE_POOL(min)

Tensor adaptive_max_pool(const View& x, const PerAxis& output_size,
                         const AdaptivePoolOptions& options) {
  return api::single(PoolRequest{&x, Order::max, false, general(options), &output_size});
}

ValuesAndIndices adaptive_max_pool_with_indices(const View& x, const PerAxis& output_size,
                                                const AdaptivePoolOptions& options) {
  return api::pair(PoolRequest{&x, Order::max, true, general(options), &output_size});
}

void adaptive_max_pool(const View& x, const PerAxis& output_size, const MutableView& out,
                       const AdaptivePoolOptions& options) {
  api::into(PoolRequest{&x, Order::max, false, general(options), &output_size}, out);
}

void adaptive_max_pool_with_indices(const View& x, const PerAxis& output_size,
                                    const MutableView& values, const MutableView& indices,
                                    const AdaptivePoolOptions& options) {
  api::into(PoolRequest{&x, Order::max, true, general(options), &output_size}, values, indices);
}

Tensor max_unpool(const View& values, const View& indices, const PerAxis& input_size,
                  const PoolOptions& options) {
  return api::single(
      UnpoolRequest{&values, &indices, input_size, Overlap::keep_last, options, false, true});
}

void max_unpool(const View& values, const View& indices, const PerAxis& input_size,
                const MutableView& out, const PoolOptions& options) {
  api::into(UnpoolRequest{&values, &indices, input_size, Overlap::keep_last, options}, out);
}

Tensor max_pool_backward(const View& grad, const View& indices, const PerAxis& input_size,
                         const PoolOptions& options) {
  return api::single(
      UnpoolRequest{&grad, &indices, input_size, Overlap::add, options, false, true});
}

void max_pool_backward(const View& grad, const View& indices, const PerAxis& input_size,
                       const MutableView& out, const PoolOptions& options) {
  api::into(UnpoolRequest{&grad, &indices, input_size, Overlap::add, options}, out);
}

Tensor adaptive_max_pool_backward(const View& grad, const View& indices, const PerAxis& input_size,
                                  const AdaptivePoolOptions& options) {
  return api::single(
      UnpoolRequest{&grad, &indices, input_size, Overlap::add, general(options), true, true});
}

void adaptive_max_pool_backward(const View& grad, const View& indices, const PerAxis& input_size,
                                const MutableView& out, const AdaptivePoolOptions& options) {
  api::into(UnpoolRequest{&grad, &indices, input_size, Overlap::add, general(options), true}, out);
}

}  // namespace argpeak
