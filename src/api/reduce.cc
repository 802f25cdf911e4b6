// The public functions of argpeak/reduce.h. Each packs its arguments into a request (see
// core/requests.h), which a function from run.h checks and runs.
#include "argpeak/reduce.h"

#include "api/run.h"

namespace argpeak {

using core::ReduceRequest;
using core::Returns;

#define ARGPEAK_DEFINE_ORDER(order)                                                               \
  Tensor order(const View& x, const ReduceOptions& options) {                                     \
    return api::single(ReduceRequest{&x, Order::order, Returns::values, options});                \
  }                                                                                               \
  Tensor arg##order(const View& x, const ReduceOptions& options) {                                \
    return api::single(ReduceRequest{&x, Order::order, Returns::indices, options});               \
  }                                                                                               \
  ValuesAndIndices order##_with_indices(const View& x, const ReduceOptions& options) {            \
    return api::pair(ReduceRequest{&x, Order::order, Returns::values_and_indices, options});      \
  }                                                                                               \
  void order(const View& x, const MutableView& out, const ReduceOptions& options) {               \
    api::into(ReduceRequest{&x, Order::order, Returns::values, options}, out);                    \
  }                                                                                               \
  void arg##order(const View& x, const MutableView& out, const ReduceOptions& options) {          \
    api::into(ReduceRequest{&x, Order::order, Returns::indices, options}, out);                   \
  }                                                                                               \
  void order##_with_indices(const View& x, const MutableView& values, const MutableView& indices, \
                            const ReduceOptions& options) {                                       \
    api::into(ReduceRequest{&x, Order::order, Returns::values_and_indices, options}, values,      \
              indices);                                                                           \
  }

ARGPEAK_DEFINE_ORDER(max)
ARGPEAK_DEFINE_ORDER(min)
ARGPEAK_DEFINE_ORDER(absmax)
ARGPEAK_DEFINE_ORDER(absmin)

MinMax minmax(const View& x, const ReduceOptions& options) {
  return api::pair<MinMax>(ReduceRequest{&x, Order::min, Returns::both_values, options});
}

MinMax argminmax(const View& x, const ReduceOptions& options) {
  return api::pair<MinMax>(ReduceRequest{&x, Order::min, Returns::both_indices, options});
}

void minmax(const View& x, const MutableView& min, const MutableView& max,
            const ReduceOptions& options) {
  api::into(ReduceRequest{&x, Order::min, Returns::both_values, options}, min, max);
}

void argminmax(const View& x, const MutableView& min, const MutableView& max,
               const ReduceOptions& options) {
  api::into(ReduceRequest{&x, Order::min, Returns::both_indices, options}, min, max);
}

}  // namespace argpeak
