// Runs reductions and pooling as passes of fragment shaders.
//
// A set is the elements that compete for one result, and its winner is the best of them. A fragment
// may read only a limited number of elements, so a large set is cut into parts. The first pass has
// a fragment for each part of each result, and finds that part's winner. Further passes merge the
// parts until one winner is left, and pack() then writes the winners to the outputs.
//
// There are two sides when the minimum and the maximum are found together, and otherwise one. An
// ordinal is an element's number, from which its index follows. A target is a texture that a pass
// draws to.

#include "gl/passes.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>
#include <vector>

#include "argpeak/errors.h"
#include "core/message.h"
#include "device/formula.h"

namespace argpeak::gl {
namespace {

using Fields = std::vector<std::int64_t>;

void require_countable(core::Wide count, const char* what) {
  if (count > kLargestCount)
    core::fail<DeviceError>("on 'gl', ", what, " must be at most ", kLargestCount);
}

struct ResultLoop {
  core::Loop loop;
  std::int64_t spatial_axis = -1;
};

/// Describes a reduction or a pooling in the form that the passes need.
struct Job {
  Variant variant;
  const core::Buffers& buffers;
  std::array<const core::KeyRule*, 2> keys;
  std::array<std::int64_t, 2> holds_indices;
  std::array<std::int64_t, 2> index_of_ordinal;
  core::Offsets origin;
  /// The most elements that compete for one result.
  std::int64_t set_size;
  std::vector<ResultLoop> loops = {};
  std::vector<std::pair<const char*, Fields>> own_uniforms = {};
};

void set_rules(const Program& program, const Job& job) {
  const std::int64_t width = job.variant.width;
  const auto set_elements = [&](const char* uniform, const Fields& elements) {
    Fields words;
    for (const std::int64_t bits : elements)
      words.insert(words.end(), {width == 8 ? bits : 0, width == 8 ? bits >> 32 : bits});
    program.set(uniform, words);
  };
  Fields formulas;
  for (int side = 0; side < job.variant.sides; ++side) {
    const device::KeyFormula f = device::formula_of(*job.keys[side]);
    formulas.insert(formulas.end(), {f.flip[0], f.flip[1], f.add[0], f.add[1], f.floor, f.ceiling});
  }
  set_elements("formula", formulas);
  const device::ValueRule rule = device::value_rule(
      *job.keys[0], job.buffers.input.dtype,
      job.keys[0]->zeros_tie || (job.holds_indices[0] | job.holds_indices[1]) != 0);
  set_elements("infinity", {rule.infinity});
  set_elements("plain_nan", {rule.plain_nan});
  set_elements("worst", {device::in_top_bits(job.keys[0]->worst, width)});
  program.set("omits_nan", {rule.omits_nan});
  program.set("keeps_payload", {rule.keeps_payload});
  program.set("is_abs", {rule.is_abs});
  program.set("is_boolean", {rule.is_boolean});
  program.set("holds_indices", job.holds_indices);
  program.set("index_of_ordinal", job.index_of_ordinal);
}

using Targets = std::array<SharedTexels, 2>;

/// Draws one pass with `program`, which must be in use. If `parts` is above 1, targets[i] receives
/// the winner of each part for side i. If `parts` is 1, targets[i] receives the final values or
/// indices for output i.
void draw_winners(Renderer& renderer, const Program& program, const Job& job, std::int64_t results,
                  std::int64_t parts, const Targets& targets) {
  set_rules(program, job);
  program.set("items", {results * parts});
  program.set("parts", {parts});
  program.set("steps", {renderer.limits().steps});
  renderer.attach(targets[0]->name, targets[1] ? targets[1]->name : 0);
  renderer.draw(program, targets[0]->width, {0, targets[0]->height});
}

/// Runs the passes for the results whose numbers are in the range `numbers`. Returns a texture for
/// each output, with one result in each texel.
Targets find_winners(Renderer& renderer, const Job& job, core::Range numbers, std::int64_t parts) {
  const auto new_targets = [&] {
    const std::int64_t bytes = numbers.size() * parts * kTexelBytes;
    const bool needs_two = parts > 1 ? job.variant.sides == 2 : job.buffers.output_count() == 2;
    return Targets{renderer.allocate(bytes), needs_two ? renderer.allocate(bytes) : nullptr};
  };
  Targets targets = new_targets();
  const Program& reader = renderer.use(job.variant, texture_name_of(job.buffers.input), 0);
  Fields loops;
  for (const auto& [loop, spatial_axis] : job.loops)
    loops.insert(loops.end(), {loop.length, loop.step.input, loop.step.ordinal, spatial_axis});
  reader.set("loops", loops);
  reader.set("loop_count", {static_cast<std::int64_t>(job.loops.size())});
  reader.set("origin", {job.buffers.input.offset + job.origin.input, job.origin.ordinal});
  reader.set("first_result", {numbers.begin});
  for (const auto& [uniform, fields] : job.own_uniforms) reader.set(uniform, fields);
  draw_winners(renderer, reader, job, numbers.size(), parts, targets);

  while (parts > 1) {
    const std::int64_t earlier_parts = parts;
    parts = core::divide_up(parts, renderer.limits().steps);
    const Targets earlier = std::exchange(targets, new_targets());
    const Program& merger = renderer.use({Pass::merge, job.variant.width, job.variant.sides},
                                         earlier[0]->name, earlier[job.variant.sides - 1]->name);
    merger.set("earlier_parts", {earlier_parts});
    draw_winners(renderer, merger, job, numbers.size(), parts, targets);
  }
  return targets;
}

void run(Renderer& renderer, Job& job) {
  // Reverse and sort the loops so that they visit the first output in memory order. The results are
  // computed in batches of consecutive numbers, and each batch then lands in one stretch of that
  // output's texture. Loops over pooling windows are not reversed, as their counters are
  // coordinates.
  for (ResultLoop& one : job.loops) {
    if (one.loop.step.output[0] >= 0 || one.spatial_axis >= 0) continue;
    job.origin.add(one.loop.step, one.loop.length - 1);
    one.loop.step = one.loop.step.times(-1);
  }
  std::sort(job.loops.begin(), job.loops.end(), [](const ResultLoop& a, const ResultLoop& b) {
    return std::abs(a.loop.step.output[0]) < std::abs(b.loop.step.output[0]);
  });
  core::Loops loops;
  for (const ResultLoop& one : job.loops) loops.push_back(one.loop);

  const Limits limits = renderer.limits();
  const std::int64_t results = core::iteration_count(loops);
  const std::int64_t parts = std::max<std::int64_t>(core::divide_up(job.set_size, limits.steps), 1);
  const std::int64_t fragments =
      std::min(limits.fragments, std::int64_t{limits.side} * limits.side / 2);
  const std::int64_t batch = std::max<std::int64_t>(fragments / parts, 1);
  for (std::int64_t begin = 0; begin < results; begin += batch) {
    const core::Range numbers{begin, std::min(begin + batch, results)};
    const Targets winners = find_winners(renderer, job, numbers, parts);
    for (std::size_t i = 0; i < job.buffers.output_count(); ++i)
      pack(renderer, *winners[i], numbers, loops, i, job.origin.output[i], job.buffers.outputs[i]);
  }
}

}  // namespace

void reduce(Renderer& renderer, const core::ReducePlan& plan) {
  const std::int64_t set_size = core::iteration_count(plan.reduced);
  require_countable(core::has_indices(plan.returns) ? plan.set_size : set_size,
                    "the elements that compete for a result");
  Job job{
      .variant = {Pass::reduce, plan.keys[0]->width,
                  static_cast<std::int8_t>(core::side_count(plan.returns))},
      .buffers = plan,
      .keys = plan.keys,
      .holds_indices = {core::holds_indices(plan.returns, 0), core::holds_indices(plan.returns, 1)},
      .index_of_ordinal = {plan.index_of_ordinal_zero, plan.index_direction},
      .origin = plan.origin,
      .set_size = set_size};
  for (const core::Loop& loop : plan.kept) job.loops.push_back({loop});
  Fields reduced;
  for (const core::Loop& loop : plan.reduced)
    reduced.insert(reduced.end(), {loop.length, loop.step.input, loop.step.ordinal});
  if (reduced.empty()) reduced = {1, 0, 0};
  job.own_uniforms = {{"reduced", reduced}, {"set_size", {set_size}}};
  run(renderer, job);
}

void pool(Renderer& renderer, core::PoolPlan plan) {
  require_countable(plan.largest_index, "an index");
  // Of equal elements, the shader keeps the one with the lowest ordinal. For ties="first" the
  // ordinal is the index, which rises through a window. For ties="last" it is the negated index,
  // and the shader negates it again when it writes the result.
  const std::int64_t direction = plan.ties == Ties::last ? -1 : 1;
  plan.origin.ordinal *= direction;
  Job job{.variant = {Pass::pool, plan.key->width, 1},
          .buffers = plan,
          .keys = {plan.key, nullptr},
          .holds_indices = {0, plan.index_width() != 0},
          .index_of_ordinal = {0, direction},
          .origin = plan.origin,
          .set_size = 1};
  for (core::Loop loop : plan.planes) {
    loop.step.ordinal *= direction;
    job.loops.push_back({loop});
  }

  for (std::size_t i = 0; i < plan.axes.size(); ++i) {
    core::SpatialAxis& axis = plan.axes[i];
    if (axis.outputs == 1) axis.stride = 1;
    if (axis.kernel == 1) axis.dilation = 1;
    require_countable(axis.is_adaptive ? core::Wide{axis.length + 1} * (axis.outputs + 1)
                                       : core::Wide{axis.outputs} * axis.stride + axis.before +
                                             axis.length + axis.span() + axis.dilation,
                      "the coordinates that windows reach");
    job.set_size *= std::min(axis.kernel, axis.length);
    require_countable(job.set_size, "the elements in a window");
    if (axis.outputs > 1)
      job.loops.push_back(
          {{axis.outputs, {0, axis.output_stride, 0}}, static_cast<std::int64_t>(i)});
  }
  const auto for_each_axis = [&](const char* uniform, auto field, std::int64_t factor = 1) {
    const auto& [depth, height, width] = plan.axes;
    job.own_uniforms.emplace_back(
        uniform, Fields{depth.*field * factor, height.*field * factor, width.*field * factor});
  };
  using Axis = core::SpatialAxis;
  for_each_axis("lengths", &Axis::length);
  for_each_axis("outputs", &Axis::outputs);
  for_each_axis("kernel", &Axis::kernel);
  for_each_axis("stride", &Axis::stride);
  for_each_axis("dilation", &Axis::dilation);
  for_each_axis("before", &Axis::before);
  for_each_axis("is_adaptive", &Axis::is_adaptive);
  for_each_axis("input_stride", &Axis::input_stride);
  for_each_axis("origin_weight", &Axis::origin_weight, direction);
  for_each_axis("tap_weight", &Axis::tap_weight, direction);
  run(renderer, job);
}

}  // namespace argpeak::gl
