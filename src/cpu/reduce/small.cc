#include "cpu/reduce/small.h"

#include "core/arithmetic.h"
#include "core/dtype.h"

namespace argpeak::cpu {
namespace {

/// The scalar loop takes about as long for this many elements as a plan and a vector kernel.
constexpr std::int64_t kMostElements = 128;

template <typename T>
void reduce_vector(const core::Reduction& reduction, std::int64_t stride, core::Outputs outputs) {
  const auto* data = static_cast<const std::byte*>(reduction.input().data());
  const std::int64_t length = reduction.set_size();
  const core::Returns returns = reduction.returns();
  const std::int64_t direction = reduction.ties() == Ties::last ? -1 : 1;
  const std::int64_t first = direction < 0 ? length - 1 : 0;

  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const core::KeyRule& rule = reduction.key(core::side_count(returns) == 2 ? i : 0);
    const core::ScalarKey<T> key(rule);
    T best = std::numeric_limits<T>::min();
    std::int64_t winner = first;
    for (std::int64_t n = 0, at = first; n < length; ++n, at += direction) {
      const T candidate = key.encode(rule.kind, core::load<T>(data + at * stride));
      winner = candidate > best ? at : winner;
      best = std::max(best, candidate);
    }

    auto* out = static_cast<std::byte*>(outputs[i]->data());
    if (core::holds_indices(returns, i)) {
      core::with_width(size_of(outputs[i]->dtype()), [&](auto zero) {
        core::store(out, static_cast<decltype(zero)>(key.is_omitted(best) ? -1 : winner));
      });
    } else if (core::has_indices(returns) && rule.kind == core::KeyKind::floating &&
               !key.is_omitted(best)) {
      core::store(out, key.reported(core::load<T>(data + winner * stride)));
    } else {
      core::store(out, key.decode(rule.kind, best));
    }
  }
}

}  // namespace

bool reduce_small(const core::Reduction& reduction, core::Outputs outputs) {
  const View& x = reduction.input();
  if (x.size() > kMostElements || x.size() != reduction.set_size()) return false;
  std::int64_t stride = 0;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (x.shape()[axis] == 1) continue;
    if (x.shape()[axis] != x.size()) return false;
    stride = x.strides()[axis];
  }
  core::with_width(size_of(x.dtype()),
                   [&](auto zero) { reduce_vector<decltype(zero)>(reduction, stride, outputs); });
  return true;
}

}  // namespace argpeak::cpu
