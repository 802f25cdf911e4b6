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

bool reduce_small(const core::ReducePlan& plan) {
  if (!plan.kept.empty() || plan.reduced.size() != 1 || plan.reduced[0].length > kSmallLength)
    return false;
  const auto& [length, step] = plan.reduced[0];
  for (std::size_t i = 0; i < plan.output_count(); ++i) {
    std::byte* out = plan.outputs[i].data() + plan.origin.output[i];
    const bool is_index = core::holds_indices(plan.returns, i);
    const std::int64_t winner =
        pick_small({plan.input.data() + plan.origin.input, length, step.input},
                   *plan.keys[core::side_count(plan.returns) == 2 ? i : 0],
                   step.ordinal < 0 ? Ties::last : Ties::first, is_index ? nullptr : out,
                   !core::has_indices(plan.returns));
    const std::int64_t ordinal = plan.origin.ordinal + winner * step.ordinal;
    if (is_index) {
      core::store_index(
          out, plan.outputs[i].width,
          winner < 0 ? -1 : plan.index_of_ordinal_zero + plan.index_direction * ordinal);
    }
  }
  return true;
}

}  // namespace argpeak::cpu
