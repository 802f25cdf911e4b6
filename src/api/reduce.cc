#include "argpeak/reduce.h"

#include <array>

#include "api/run.h"

namespace argpeak {
namespace {

using core::Order;
using core::Returns;

template <typename... Views>
void into(const View& x, Order order, Returns returns, const ReduceOptions& options,
          const Views&... views) {
  const std::array<const MutableView*, sizeof...(Views)> outputs{&views...};
  api::run(core::Reduction(x, order, returns, options, outputs), outputs);
}

Tensor single(const View& x, Order order, Returns returns, const ReduceOptions& options) {
  const core::Reduction reduction(x, order, returns, options, {});
  Tensor result(reduction.dtype(0), reduction.shape());
  api::run(reduction, std::array<const MutableView*, 1>{&result});
  return result;
}

template <typename Pair>
Pair pair(const View& x, Order order, Returns returns, const ReduceOptions& options) {
  const core::Reduction reduction(x, order, returns, options, {});
  Pair result{Tensor(reduction.dtype(0), reduction.shape()),
              Tensor(reduction.dtype(1), reduction.shape())};
  const auto& [first, second] = result;
  api::run(reduction, std::array<const MutableView*, 2>{&first, &second});
  return result;
}

}  // namespace

#define ARGPEAK_DEFINE_ORDER(order)                                                               \
  Tensor order(const View& x, const ReduceOptions& options) {                                     \
    return single(x, Order::order, Returns::values, options);                                     \
  }                                                                                               \
  Tensor arg##order(const View& x, const ReduceOptions& options) {                                \
    return single(x, Order::order, Returns::indices, options);                                    \
  }                                                                                               \
  ValuesAndIndices order##_with_indices(const View& x, const ReduceOptions& options) {            \
    return pair<ValuesAndIndices>(x, Order::order, Returns::values_and_indices, options);         \
  }                                                                                               \
  void order(const View& x, const MutableView& out, const ReduceOptions& options) {               \
    into(x, Order::order, Returns::values, options, out);                                         \
  }                                                                                               \
  void arg##order(const View& x, const MutableView& out, const ReduceOptions& options) {          \
    into(x, Order::order, Returns::indices, options, out);                                        \
  }                                                                                               \
  void order##_with_indices(const View& x, const MutableView& values, const MutableView& indices, \
                            const ReduceOptions& options) {                                       \
    into(x, Order::order, Returns::values_and_indices, options, values, indices);                 \
  }

ARGPEAK_DEFINE_ORDER(max)
ARGPEAK_DEFINE_ORDER(min)
ARGPEAK_DEFINE_ORDER(absmax)
ARGPEAK_DEFINE_ORDER(absmin)

MinMax minmax(const View& x, const ReduceOptions& options) {
  return pair<MinMax>(x, Order::min, Returns::both_values, options);
}

MinMax argminmax(const View& x, const ReduceOptions& options) {
  return pair<MinMax>(x, Order::min, Returns::both_indices, options);
}

void minmax(const View& x, const MutableView& min, const MutableView& max,
            const ReduceOptions& options) {
  into(x, Order::min, Returns::both_values, options, min, max);
}

void argminmax(const View& x, const MutableView& min, const MutableView& max,
               const ReduceOptions& options) {
  into(x, Order::min, Returns::both_indices, options, min, max);
}

}  // namespace argpeak
