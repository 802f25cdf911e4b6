// The public functions of argpeak/probabilities.h. Each packs its arguments into a request (see
// core/requests.h), which a function from run.h checks and runs.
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

Tensor log_probabilities(const View& logits, const View& indices,
                         const LogProbabilityOptions& options) {
  return api::single(core::LogProbabilityRequest{&logits, &indices, false, options});
}

void log_probabilities(const View& logits, const View& indices, const MutableView& values,
                       const LogProbabilityOptions& options) {
  api::into(core::LogProbabilityRequest{&logits, &indices, false, options}, values);
}

ValuesAndRanks log_probabilities_with_ranks(const View& logits, const View& indices,
                                            const LogProbabilityOptions& options) {
  return api::pair<ValuesAndRanks>(core::LogProbabilityRequest{&logits, &indices, true, options});
}

void log_probabilities_with_ranks(const View& logits, const View& indices,
                                  const MutableView& values, const MutableView& ranks,
                                  const LogProbabilityOptions& options) {
  api::into(core::LogProbabilityRequest{&logits, &indices, true, options}, values, ranks);
}

Tensor sample(const View& logits, const View& uniform, const SampleOptions& options) {
  return api::single(core::SampleRequest{&logits, &uniform, options});
}

void sample(const View& logits, const View& uniform, const MutableView& indices,
            const SampleOptions& options) {
  api::into(core::SampleRequest{&logits, &uniform, options}, indices);
}

}  // namespace argpeak
