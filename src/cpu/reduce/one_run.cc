// Reduces a single run of elements to one result, without the planning that a general reduction
// needs. A short run takes a scalar loop. A long row goes straight to the vector kernel for rows,
// one block of at most kLargestBlock bytes at a time.
#include "cpu/reduce/one_run.h"

#include <cassert>
#include <optional>

#include "core/arithmetic.h"
#include "core/dtype.h"
#include "cpu/keys/float_shortcut.h"
#include "cpu/keys/mask.h"
#include "cpu/reduce/choice.h"
#include "cpu/reduce/scan.h"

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
    core::store(value, is_alone ? key.decode(rule.kind, best)
                                : key.result(rule.kind,
                                             core::load<T>(vector.data + winner * vector.stride)));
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

std::array<std::int64_t, 2> find_in_row(const std::byte* data, std::int64_t length,
                                        std::span<const core::KeyRule* const> rules,
                                        const std::byte* truths) {
  assert(rules.size() == 1 || rules.size() == 2);
  assert(length * rules[0]->width >= kMaxVectorBytes);
  const Target target = active_target();
  const core::KeyRule& rule = *rules[0];
  const core::Returns returns =
      rules.size() == 2 ? core::Returns::both_indices : core::Returns::indices;
  const std::int64_t width = rule.width;
  FloatShortcut shortcut(has_float_keys(target, rule));
  std::optional<Blender> blender;
  if (truths != nullptr) blender.emplace(core::Buffer(), core::Mask(), rule, target);
  std::array<std::int64_t, 2> winners{};
  // Go through the blocks from last to first. The end of the row was probably written most
  // recently, so it is the part most likely to be in a near cache.
  for (std::int64_t end = length; end > 0; end -= kLargestBlock / width) {
    const std::int64_t first = std::max<std::int64_t>(end - kLargestBlock / width, 0);
    const std::int64_t steps = std::max(end - first, kMaxVectorBytes / width);
    std::array<std::array<std::byte, kMaxVectorBytes>, 2> keys;
    std::array<std::array<std::byte, 8>, 2> positions;
    Block block{data + first * width, 1, 0, steps, width, 1, 0, false, nullptr, nullptr, {}};
    if (blender) block.mask = {&*blender, truths + first, 0, 1};
    const auto scan = [&](bool as_floats) {
      rows_kernel(target, {rule, returns, as_floats, blender.has_value()})(
          block, rule,
          {{keys[0].data(), keys[1].data()}, {positions[0].data(), positions[1].data()}});
    };
    const auto scan_as_floats = [&](const FloatUnit& unit) {
      scan(true);
      return !unit.saw_nan();
    };
    shortcut.run(scan_as_floats, [&] { scan(false); });
    for (std::size_t side = 0; side < rules.size(); ++side) {
      const std::int64_t candidate = first + core::load<std::int64_t>(positions[side].data());
      if (blender && truths[candidate] == std::byte{}) return {-1, -1};
      const SmallVector pair{data + candidate * width, 2, (winners[side] - candidate) * width};
      if (end == length || pick_small(pair, *rules[side], Ties::first, nullptr, false) == 0)
        winners[side] = candidate;
    }
  }
  return winners;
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
