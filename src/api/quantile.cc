// The public functions of argpeak/quantile.h. Each packs its arguments into a request (see
// core/requests.h), which a function from run.h checks and runs.
#include "argpeak/quantile.h"

#include "api/run.h"

namespace argpeak {

Tensor quantile(const View& x, const Quantiles& q, const QuantileOptions& options) {
  return api::single(core::QuantileRequest{&x, q, false, options});
}

void quantile(const View& x, const Quantiles& q, const MutableView& values,
              const QuantileOptions& options) {
  api::into(core::QuantileRequest{&x, q, false, options}, values);
}

ValuesAndIndices quantile_with_indices(const View& x, const Quantiles& q,
                                       const QuantileOptions& options) {
  return api::pair(core::QuantileRequest{&x, q, true, options});
}

void quantile_with_indices(const View& x, const Quantiles& q, const MutableView& values,
                           const MutableView& indices, const QuantileOptions& options) {
  api::into(core::QuantileRequest{&x, q, true, options}, values, indices);
}

}  // namespace argpeak
