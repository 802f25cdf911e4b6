#include "gpu/arguments.h"

namespace argpeak::gpu {

core::Loops split_off(core::Loops& loops, std::size_t most) {
  core::Loops outer;
  for (; loops.size() > most; loops.pop_back()) outer.push_back(loops.back());
  return outer;
}

void note_alignment(Grid& grid, const core::Offsets& offsets) {
  grid.input_bits |= offsets.input;
  grid.output_bits[0] |= offsets.output[0];
  grid.output_bits[1] |= offsets.output[1];
}

void set_loops(Grid& grid, const core::Loops& loops) {
  grid.origin.length = static_cast<std::int64_t>(loops.size());
  for (std::size_t i = 0; i < loops.size(); ++i) {
    const core::Offsets& step = loops[i].step;
    grid.loops[i] = {loops[i].length, step.input, {step.output[0], step.output[1]}, step.ordinal};
    note_alignment(grid, step);
  }
}

void set_origin(Grid& grid, const core::Offsets& origin) {
  grid.origin = {
      grid.origin.length, origin.input, {origin.output[0], origin.output[1]}, origin.ordinal};
  note_alignment(grid, origin);
}

core::Offsets in_buffers(core::Offsets origin, const core::Buffers& buffers) {
  origin.add({buffers.input.offset, {buffers.outputs[0].offset, buffers.outputs[1].offset}, 0}, 1);
  return origin;
}

Limits Launcher::limits(const Kernel& kernel) {
  Limits limits = pretended_.value_or(own_limits());
  const int largest = largest_group(kernel);
  while (limits.group_size > largest) limits.group_size /= 2;
  return limits;
}

}  // namespace argpeak::gpu
