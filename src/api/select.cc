#include "argpeak/select.h"

#include "api/results.h"

namespace argpeak {

ValuesAndIndices topk(const View& x, std::int64_t k, const TopKOptions& options) {
  return api::pair<ValuesAndIndices>(
      [&](core::Outputs out) { return core::TopK(x, k, options, out); });
}

void topk(const View& x, std::int64_t k, const MutableView& values, const MutableView& indices,
          const TopKOptions& options) {
  api::into([&](core::Outputs out) { return core::TopK(x, k, options, out); }, values, indices);
}

Peaks find_peaks(const View& x, const PerAxis& window, const PeakOptions& options) {
  return api::run(core::PeakSearch(x, window, options));
}

}  // namespace argpeak
