// Finds memory for the results of a call from JavaScript, and describes them in the array `reply`,
// which JavaScript reads after the call. Results go to the caller's own outputs if there are any,
// to a static buffer if they are small, and otherwise to new tensors.
#include "results.h"

#include <cstdint>

#include "core/layout.h"

namespace argpeak::web {
namespace {

/// A result of up to this size is written to `small_results`, which saves an allocation. Every call
/// can reuse that buffer, because JavaScript copies such a result out before it makes another call.
constexpr std::int64_t kSmallResultBytes = 4096;
alignas(64) std::array<std::array<std::byte, kSmallResultBytes>, 2> small_results;

}  // namespace

core::Outputs Results::callers_outputs() {
  for (std::size_t i = 0; i < given_; ++i) outputs_[i] = &*views_[i];
  return {outputs_.data(), given_};
}

core::Outputs Results::complete_outputs(const View& x, const core::Results& wanted) {
  if (are_callers()) return callers_outputs();
  for (; made_ < wanted.count; ++made_) {
    const DType dtype = wanted.dtypes[made_];
    const std::int64_t width = size_of(dtype);
    if (!need_handles_ && core::count_elements(wanted.shape, width) * width <= kSmallResultBytes) {
      outputs_[made_] = &views_[made_].emplace(small_results[made_].data(), dtype, wanted.shape);
    } else {
      outputs_[made_] = &tensors_[made_].emplace(x.memory().queue, dtype, wanted.shape);
    }
  }
  return {outputs_.data(), made_};
}

void Results::write_reply() const {
  double* next = reply.data();
  const auto write = [&](auto number) { *next++ = static_cast<double>(number); };
  write(made_);
  for (std::size_t i = 0; i < made_; ++i) {
    const View& result = tensors_[i] ? *tensors_[i] : *views_[i];
    const Queue& queue = result.memory().queue;
    write(reinterpret_cast<std::uintptr_t>(tensors_[i] ? new Tensor(*tensors_[i]) : nullptr));
    write(reinterpret_cast<std::uintptr_t>(result.data()));
    write(queue.is_host() ? Backend::cpu : queue.device().backend());
    write(result.dtype());
    write(result.rank());
    for (const std::int64_t length : result.shape()) write(length);
  }
}

}  // namespace argpeak::web
