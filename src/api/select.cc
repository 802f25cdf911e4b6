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
