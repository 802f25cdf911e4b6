#include "argpeak/pool.h"

#include "api/results.h"

namespace argpeak {
namespace {

using core::Outputs;
using core::Overlap;

auto pooling(const View& x, Order order, bool with_indices, const PoolOptions& options) {
  return [&, order, with_indices](Outputs out) {
    return core::Pooling(x, order, with_indices, options, out);
  };
}

auto adaptive(const View& x, const PerAxis& size, bool with_indices,
              const AdaptivePoolOptions& options) {
  return
      [&, with_indices](Outputs out) { return core::Pooling(x, size, with_indices, options, out); };
}

auto unpooling(const View& values, const View& indices, const PerAxis& size, Overlap overlap,
               const PoolOptions& options) {
  return [&, overlap](Outputs out) {
    return core::Unpooling(values, indices, size, overlap, options, out);
  };
}

auto adaptive_backward(const View& grad, const View& indices, const PerAxis& size,
                       const AdaptivePoolOptions& options) {
  return [&](Outputs out) { return core::Unpooling(grad, indices, size, options, out); };
}

}  // namespace

#define ARGPEAK_DEFINE_POOL(order)                                                         \
  Tensor order##_pool(const View& x, const PoolOptions& options) {                         \
    return api::single(pooling(x, Order::order, false, options));                          \
  }                                                                                        \
  ValuesAndIndices order##_pool_with_indices(const View& x, const PoolOptions& options) {  \
    return api::pair<ValuesAndIndices>(pooling(x, Order::order, true, options));           \
  }                                                                                        \
  void order##_pool(const View& x, const MutableView& out, const PoolOptions& options) {   \
    api::into(pooling(x, Order::order, false, options), out);                              \
  }                                                                                        \
  void order##_pool_with_indices(const View& x, const MutableView& values,                 \
                                 const MutableView& indices, const PoolOptions& options) { \
    api::into(pooling(x, Order::order, true, options), values, indices);                   \
  }

ARGPEAK_DEFINE_POOL(max)
ARGPEAK_DEFINE_POOL(min)

Tensor adaptive_max_pool(const View& x, const PerAxis& output_size,
                         const AdaptivePoolOptions& options) {
  return api::single(adaptive(x, output_size, false, options));
}

ValuesAndIndices adaptive_max_pool_with_indices(const View& x, const PerAxis& output_size,
                                                const AdaptivePoolOptions& options) {
  return api::pair<ValuesAndIndices>(adaptive(x, output_size, true, options));
}

void adaptive_max_pool(const View& x, const PerAxis& output_size, const MutableView& out,
                       const AdaptivePoolOptions& options) {
  api::into(adaptive(x, output_size, false, options), out);
}

void adaptive_max_pool_with_indices(const View& x, const PerAxis& output_size,
                                    const MutableView& values, const MutableView& indices,
                                    const AdaptivePoolOptions& options) {
  api::into(adaptive(x, output_size, true, options), values, indices);
}

Tensor max_unpool(const View& values, const View& indices, const PerAxis& input_size,
                  const PoolOptions& options) {
  return api::single(unpooling(values, indices, input_size, Overlap::keep_last, options));
}

void max_unpool(const View& values, const View& indices, const PerAxis& input_size,
                const MutableView& out, const PoolOptions& options) {
  api::into(unpooling(values, indices, input_size, Overlap::keep_last, options), out);
}

Tensor max_pool_backward(const View& grad, const View& indices, const PerAxis& input_size,
                         const PoolOptions& options) {
  return api::single(unpooling(grad, indices, input_size, Overlap::add, options));
}

void max_pool_backward(const View& grad, const View& indices, const PerAxis& input_size,
                       const MutableView& out, const PoolOptions& options) {
  api::into(unpooling(grad, indices, input_size, Overlap::add, options), out);
}

Tensor adaptive_max_pool_backward(const View& grad, const View& indices, const PerAxis& input_size,
                                  const AdaptivePoolOptions& options) {
  return api::single(adaptive_backward(grad, indices, input_size, options));
}

void adaptive_max_pool_backward(const View& grad, const View& indices, const PerAxis& input_size,
                                const MutableView& out, const AdaptivePoolOptions& options) {
  api::into(adaptive_backward(grad, indices, input_size, options), out);
}

}  // namespace argpeak
