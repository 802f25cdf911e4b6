// The public functions of argpeak/resize.h. Each packs its arguments into a request (see
// core/requests.h), which a function from run.h checks and runs.
#include "argpeak/resize.h"

#include "api/run.h"

namespace argpeak {

Tensor argmax_resized(const View& x, const PerAxis& size, const ResizeOptions& options) {
  return api::single(core::ResizeRequest{&x, size, false, options});
}

void argmax_resized(const View& x, const PerAxis& size, const MutableView& indices,
                    const ResizeOptions& options) {
  api::into(core::ResizeRequest{&x, size, false, options}, indices);
}

ProbabilitiesAndIndices argmax_resized_with_probabilities(const View& x, const PerAxis& size,
                                                          const ResizeOptions& options) {
  return api::pair<ProbabilitiesAndIndices>(core::ResizeRequest{&x, size, true, options});
}

void argmax_resized_with_probabilities(const View& x, const PerAxis& size,
                                       const MutableView& probabilities, const MutableView& indices,
                                       const ResizeOptions& options) {
  api::into(core::ResizeRequest{&x, size, true, options}, probabilities, indices);
}

Tensor threshold_resized(const View& x, const PerAxis& size, double threshold,
                         const ThresholdOptions& options) {
  return api::single(core::ThresholdRequest{&x, size, threshold, options});
}

void threshold_resized(const View& x, const PerAxis& size, double threshold,
                       const MutableView& mask, const ThresholdOptions& options) {
  api::into(core::ThresholdRequest{&x, size, threshold, options}, mask);
}

}  // namespace argpeak
