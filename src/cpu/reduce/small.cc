#include "cpu/reduce/small.h"

#include "core/arithmetic.h"
#include "core/dtype.h"

namespace argpeak::cpu {
namespace {

template <typename T>
std::int64_t pick(const SmallVector& vector, const core::KeyRule& rule, Ties ties, std::byte* value,
                  bool is_alone) {
  const core::ScalarKey<T> key(rule);
  const std::int64_t direction = ties == Ties::last ? -1 : 1;
  std::int64_t winner = direction < 0 ? vector.length - 1 : 0;
  T best = std::numeric_limits<T>::min();
  for (std::int64_t n = 0, at = winner; n < vector.length; ++n, at += direction) {
    const T candidate = key.encode(rule.kind, core::load<T>(vector.data + at * vector.stride));
    winner = candidate > best ? at : winner;
    best = std::max(best, candidate);
  }
  if (value != nullptr) {
    const bool is_element =
        !is_alone && rule.kind == core::KeyKind::floating && !key.is_omitted(best);
    core::store(value, is_element
                           ? key.reported(core::load<T>(vector.data + winner * vector.stride))
                           : key.decode(rule.kind, best));
  }
  return key.is_omitted(best) ? -1 : winner;
}

}  // namespace

std::int64_t pick_small(const SmallVector& vector, const core::KeyRule& rule, Ties ties,
                        std::byte* value, bool is_alone) {
  return core::with_width(rule.width, [&](auto zero) {
    return pick<decltype(zero)>(vector, rule, ties, value, is_alone);
  });
}

bool reduce_small(const core::Reduction& reduction, core::Outputs outputs) {
  const View& x = reduction.input();
  if (x.size() > kSmallLength || x.size() != reduction.set_size()) return false;
  SmallVector vector{static_cast<const std::byte*>(x.data()), x.size(), 0};
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (x.shape()[axis] == 1) continue;
    if (x.shape()[axis] != x.size()) return false;
    vector.stride = x.strides()[axis];
  }

  const core::Returns returns = reduction.returns();
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    auto* out = static_cast<std::byte*>(outputs[i]->data());
    const bool is_index = core::holds_indices(returns, i);
    const std::int64_t index =
        pick_small(vector, reduction.key(core::side_count(returns) == 2 ? i : 0), reduction.ties(),
                   is_index ? nullptr : out, !core::has_indices(returns));
    if (is_index) core::store_index(out, size_of(outputs[i]->dtype()), index);
  }
  return true;
}

}  // namespace argpeak::cpu
