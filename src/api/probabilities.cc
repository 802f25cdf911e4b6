#include "argpeak/probabilities.h"

#include "api/run.h"

namespace argpeak {

ProbabilitiesAndIndices most_likely(const View& logits, const LikelyOptions& options) {
  return api::pair<ProbabilitiesAndIndices>(core::LikelyRequest{&logits, options});
}

void most_likely(const View& logits, const MutableView& probabilities, const MutableView& indices,
                 const LikelyOptions& options) {
  api::into(core::LikelyRequest{&logits, options}, probabilities, indices);
}

Tensor sample(const View& logits, const View& uniform, const SampleOptions& options) {
  return api::single(core::SampleRequest{&logits, &uniform, options});
}

void sample(const View& logits, const View& uniform, const MutableView& indices,
            const SampleOptions& options) {
  api::into(core::SampleRequest{&logits, &uniform, options}, indices);
}

}  // namespace argpeak
