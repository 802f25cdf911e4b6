#include "cpu/reduce/writer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <type_traits>

#include "core/arithmetic.h"
#include "core/dtype.h"
#include "cpu/copy.h"
#include "cpu/reduce/choice.h"

namespace argpeak::cpu {

TileWriter::TileWriter(const core::ReducePlan& plan, Target target, const core::Loops& box)
    : plan_(plan), target_(target), kernels_(result_kernels(target, plan.keys[0]->width)) {
  std::int64_t count = 1;
  for (const core::Loop& loop : box) {
    if (!is_kept(loop) || loop.length == 1) continue;
    loops_.push_back(loop);
    is_dense_ &= loop.step.output[0] == count * plan.outputs[0].width &&
                 loop.step.output[1] == count * plan.outputs[1].width;
    count *= loop.length;
  }
  half_bytes_ = core::round_up(count * 8, kCacheLine);
}

Destinations TileWriter::destinations(const core::Offsets& first) const {
  Destinations to;
  for (std::size_t i = 0; i < plan_.output_count() && is_dense_; ++i) {
    const bool holds_indices = core::holds_indices(plan_.returns, i);
    (holds_indices ? to.indices : to.values) = plan_.outputs[i].data() + first.output[i];
    if (holds_indices) to.index_width = plan_.outputs[i].width;
  }
  return to;
}

void TileWriter::write(const core::Offsets& first, std::int64_t count, const Winners& winners,
                       const Reading& reading, std::byte* scratch) const {
  const auto results = [&](std::size_t i) {
    return is_dense_ ? plan_.outputs[i].data() + first.output[i]
                     : scratch + (i == 0 ? 0 : half_bytes_);
  };
  for (std::size_t i = 0; i < plan_.output_count(); ++i) {
    const std::size_t side = core::side_count(plan_.returns) == 2 ? i : 0;
    const core::KeyRule& rule = *plan_.keys[side];
    const std::byte* keys = winners.keys[side];
    const core::KeyKind kind = reading.are_plain_floats ? core::KeyKind::integer : rule.kind;
    if (!core::holds_indices(plan_.returns, i)) {
      kernels_.write_values(rule, kind, keys, count, results(i));
      continue;
    }

    Positions ordinals = reading.ordinals;
    ordinals.data = winners.positions[side];
    Positions indices = ordinals;
    indices.base = plan_.index_of_ordinal_zero + plan_.index_direction * indices.base;
    indices.factor *= plan_.index_direction;
    kernels_.write_indices(indices, count, results(i), plan_.outputs[i].width);
    const bool with_values =
        plan_.returns == core::Returns::values_and_indices && kind == core::KeyKind::floating;
    if (with_values || (rule.omits_nan && !reading.are_plain_floats)) {
      core::with_width(rule.width, [&](auto zero) {
        write_exceptions<decltype(zero)>(first, count, keys, ordinals,
                                         with_values ? results(0) : nullptr, results(i),
                                         plan_.outputs[i].width);
      });
    }
  }
  for (std::size_t i = 0; i < plan_.output_count() && !is_dense_; ++i)
    scatter(i, results(i), count, first.output[i]);
}

/// Writes what keys cannot tell: the index -1, and a winning zero's sign or NaN's payload.
template <typename T>
void TileWriter::write_exceptions(const core::Offsets& first, std::int64_t count,
                                  const std::byte* keys, const Positions& ordinals,
                                  std::byte* values, std::byte* indices,
                                  std::int64_t index_width) const {
  constexpr std::int64_t kWidth = sizeof(T);
  const core::KeyRule& rule = *plan_.keys[0];
  const core::ScalarKey<T> key(rule);
  const std::byte* sets = plan_.input.data() + first.input;
  const auto set_of = [&](std::uint32_t output) {
    const std::byte* set = sets;
    for (std::size_t i = 0; i + 1 < loops_.size(); ++i) {
      set += output % static_cast<std::uint32_t>(loops_[i].length) * loops_[i].step.input;
      output /= static_cast<std::uint32_t>(loops_[i].length);
    }
    return loops_.empty() ? set : set + output * loops_.back().step.input;
  };
  std::array<std::uint64_t, 16> marks;
  for (std::int64_t done = 0; done < count; done += 64 * std::ssize(marks)) {
    const std::int64_t batch = std::min<std::int64_t>(count - done, 64 * std::ssize(marks));
    kernels_.mark_nans(rule, keys + done * kWidth, batch, values != nullptr, marks.data());
    for (std::int64_t word = 0; word * 64 < batch; ++word) {
      for (std::uint64_t left = marks[word]; left != 0; left &= left - 1) {
        const std::int64_t i = done + word * 64 + std::countr_zero(left);
        if (key.is_omitted(core::load<T>(keys + i * kWidth))) {
          core::store_index(indices + i * index_width, index_width, -1);
          continue;
        }
        const std::byte* at = ordinals.data + i * ordinals.width;
        const auto position = static_cast<std::int64_t>(
            ordinals.width == 8 ? core::load<std::uint64_t>(at)
                                : core::load<std::make_unsigned_t<T>>(at));
        const std::byte* element =
            set_of(static_cast<std::uint32_t>(i)) +
            plan_.offset_of_ordinal(ordinals.base + ordinals.factor * position);
        core::store(values + i * kWidth,
                    key.result(core::KeyKind::floating, core::load<T>(element)));
      }
    }
  }
}

void TileWriter::scatter(std::size_t output, const std::byte* results, std::int64_t count,
                         std::int64_t offset) const {
  const std::int64_t width = plan_.outputs[output].width;
  core::Loops loops;
  std::int64_t inner = 1;
  for (const core::Loop& loop : loops_) {
    const std::int64_t length = std::min(loop.length, count / inner);
    loops.push_back({length, {inner * width, {loop.step.output[output], 0}, 0}});
    inner *= length;
  }
  core::sort_and_merge(loops);
  std::sort(loops.begin(), loops.end(), [](const core::Loop& a, const core::Loop& b) {
    return std::abs(a.step.output[0]) < std::abs(b.step.output[0]);
  });
  copy_elements(target_, {results, width, plan_.outputs[output].data(), width}, loops,
                {0, {offset, 0}, 0});
}

}  // namespace argpeak::cpu
