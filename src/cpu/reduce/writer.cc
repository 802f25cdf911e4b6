#include "cpu/reduce/writer.h"

#include <cstring>
#include <type_traits>

#include "core/arithmetic.h"
#include "core/dtype.h"

namespace argpeak::cpu {
namespace {

using core::load;

/// Writes what keys cannot tell: the index -1, and a winning zero's sign or NaN's payload.
template <typename T>
void write_exceptions(const core::ReducePlan& plan, const std::byte* sets,
                      const core::Loop& outputs, const Leaders& winners, const Destination* values,
                      const Destination& indices) {
  constexpr std::int64_t kWidth = sizeof(T);
  const core::ScalarKey<T> key(*plan.keys[0]);
  const Positions& ordinals = winners.ordinals;
  for (std::int64_t i = 0; i < outputs.length; ++i) {
    const T best = load<T>(winners.keys + i * kWidth);
    if (key.is_omitted(best)) {
      core::store_index(indices.data + i * indices.stride, indices.width, -1);
    } else if (values != nullptr && (key.is_nan(best) || key.is_zero(best))) {
      const std::byte* at = ordinals.data + i * ordinals.width;
      const auto position = static_cast<std::int64_t>(
          ordinals.width == 8 ? load<std::uint64_t>(at) : load<std::make_unsigned_t<T>>(at));
      const std::int64_t offset =
          plan.offset_of_ordinal(ordinals.base + ordinals.factor * position);
      const T element = load<T>(sets + i * outputs.step.input + offset);
      core::store(values->data + i * values->stride, key.reported(element));
    }
  }
}

}  // namespace

void write_results(const core::ReducePlan& plan, const ResultKernels& kernels,
                   const core::Offsets& first, const core::Loop& outputs,
                   const std::array<Leaders, 2>& sides) {
  const auto destination = [&](std::size_t i) {
    return Destination{plan.outputs[i].data() + first.output[i], plan.outputs[i].width,
                       outputs.step.output[i]};
  };
  for (std::size_t i = 0; i < core::output_count(plan.returns); ++i) {
    const std::size_t side = core::side_count(plan.returns) == 2 ? i : 0;
    const core::KeyRule& rule = *plan.keys[side];
    const Leaders& winners = sides[side];
    const Destination out = destination(i);
    if (!core::holds_indices(plan.returns, i)) {
      kernels.write_values(rule, winners.keys, outputs.length, out);
      continue;
    }

    Positions indices = winners.ordinals;
    indices.base = plan.index_of_ordinal_zero + plan.index_direction * indices.base;
    indices.factor *= plan.index_direction;
    kernels.write_indices(indices, outputs.length, out);

    const bool with_values = plan.returns == core::Returns::values_and_indices;
    if (rule.kind == core::KeyKind::floating && (with_values || rule.omits_nan) &&
        kernels.has_nan(rule, winners.keys, outputs.length, with_values && rule.zeros_tie)) {
      const Destination values = destination(0);
      core::with_width(rule.width, [&](auto zero) {
        write_exceptions<decltype(zero)>(plan, plan.input.data() + first.input, outputs, winners,
                                         with_values ? &values : nullptr, out);
      });
    }
  }
}

}  // namespace argpeak::cpu
