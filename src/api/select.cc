// The public functions of argpeak/select.h. Each packs its arguments into a request (see
// core/requests.h), which a function from run.h checks and runs.
#include "argpeak/select.h"

#include "api/run.h"

namespace argpeak {

ValuesAndIndices topk(const View& x, std::int64_t k, const TopKOptions& options) {
  return api::pair(core::TopKRequest{&x, k, options});
}

void topk(const View& x, std::int64_t k, const MutableView& values, const MutableView& indices,
          const TopKOptions& options) {
  api::into(core::TopKRequest{&x, k, options}, values, indices);
}

Tensor kth(const View& x, std::int64_t k, const KthOptions& options) {
  return api::single(core::KthRequest{&x, k, false, options});
}

void kth(const View& x, std::int64_t k, const MutableView& values, const KthOptions& options) {
  api::into(core::KthRequest{&x, k, false, options}, values);
}

ValuesAndIndices kth_with_indices(const View& x, std::int64_t k, const KthOptions& options) {
  return api::pair(core::KthRequest{&x, k, true, options});
}

void kth_with_indices(const View& x, std::int64_t k, const MutableView& values,
                      const MutableView& indices, const KthOptions& options) {
  api::into(core::KthRequest{&x, k, true, options}, values, indices);
}

Tensor topk_mask(const View& x, std::int64_t k, const TopKMaskOptions& options) {
  return api::single(core::TopKMaskRequest{&x, k, options});
}

void topk_mask(const View& x, std::int64_t k, const MutableView& mask,
               const TopKMaskOptions& options) {
  api::into(core::TopKMaskRequest{&x, k, options}, mask);
}

Peaks find_peaks(const View& x, const PerAxis& window, const PeakOptions& options) {
  return api::run(core::PeakRequest{&x, window, options});
}

Peaks local_maxima(const View& x, const LocalOptions& options) {
  return api::run(core::LocalRequest{&x, Order::max, options});
}

Peaks local_minima(const View& x, const LocalOptions& options) {
  return api::run(core::LocalRequest{&x, Order::min, options});
}

}  // namespace argpeak
