// Turns the winners that a reduction kernel has found into values and indices in the outputs. A
// "tile" is the group of outputs that one call of the kernel covers. If a tile's outputs are not
// adjacent, the results are first written side by side in scratch memory, and scatter() then copies
// each result to its place.
#include "cpu/reduce/tile_writer.h"

#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.h"
#include "cpu/reduce/choice.h"
#include "cpu/simd/copy.h"

namespace argpeak::cpu {

TileWriter::TileWriter(const core::ReducePlan& plan, Target target, const core::Loops& box)
    : plan_(plan), target_(target) {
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
  const auto slots = [&](std::size_t i) {
    const core::Buffer& output = plan_.outputs[i];
    std::byte* start = is_dense_ ? output.data() + first.output[i] : scratch + i * half_bytes_;
    return Slots{start, output.width, output.width};
  };
  for (std::size_t i = 0; i < plan_.output_count(); ++i) {
    const std::size_t side = core::side_count(plan_.returns) == 2 ? i : 0;
    const ResultWriter writer(*plan_.keys[side], target_, plan_.input.width);
    const std::byte* keys = winners.keys[side];
    if (!core::holds_indices(plan_.returns, i)) {
      reading.are_plain_floats ? writer.write_plain_floats(keys, count, slots(i))
                               : writer.write_values(keys, count, slots(i));
      continue;
    }
    Positions ordinals = reading.ordinals;
    ordinals.data = winners.positions[side];
    writer.write_indices(ordinals.scaled(plan_.index_of_ordinal_zero, plan_.index_direction), count,
                         slots(i));
    if (reading.are_plain_floats) continue;
    const Slots values = plan_.returns == core::Returns::values_and_indices ? slots(0) : Slots{};
    writer.write_exceptions(keys, count, values, slots(i), [&](std::int64_t output) {
      return plan_.input.data() + first.input + offset_of_set(output) +
             plan_.offset_of_ordinal(ordinals[output]);
    });
  }
  for (std::size_t i = 0; i < plan_.output_count() && !is_dense_; ++i)
    scatter(i, slots(i).first, count, first.output[i]);
}

std::int64_t TileWriter::offset_of_set(std::int64_t output) const {
  std::int64_t offset = 0;
  auto rest = static_cast<std::uint32_t>(output);
  for (std::size_t i = 0; i + 1 < loops_.size(); ++i) {
    offset += rest % static_cast<std::uint32_t>(loops_[i].length) * loops_[i].step.input;
    rest /= static_cast<std::uint32_t>(loops_[i].length);
  }
  return loops_.empty() ? 0 : offset + rest * loops_.back().step.input;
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
