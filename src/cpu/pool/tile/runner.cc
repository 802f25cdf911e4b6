// Pools one tile, a block of neighbouring windows, by running its list of kernel calls (folds, see
// fold.h). Input or results that the kernel cannot use where they lie are staged, which means
// copied through dense scratch memory. Floats are first compared with float instructions. If a NaN
// or a -0 may have made that wrong, the tile is pooled again with exact keys.
//
// A key is an integer made from an element so that the better element has the larger key
// (core/key.h). A lane is one element of a SIMD vector. A pixel is all the channels at one spatial
// point. Between passes, scratch memory holds each window's best element so far (its winner), and a
// position, from which the winner's index is worked out.
#include "cpu/pool/tile/runner.h"

namespace argpeak::cpu {
namespace {

/// Returns the key rule for elements that have been widened to lanes of `width` bytes. An element
/// lies in its lane's top bits, so the rule's constants are shifted up to match. Bools get the rule
/// for integers, because staging has already turned them into 0 or 1.
core::KeyRule in_lanes(core::KeyRule rule, std::int64_t width) {
  if (rule.kind == core::KeyKind::boolean) rule.kind = core::KeyKind::integer;
  for (std::int64_t* bits : {&rule.keep, &rule.flip, &rule.bias, &rule.negative_base, &rule.ceiling,
                             &rule.lowest, &rule.highest, &rule.worst, &rule.plain_nan})
    *bits <<= 8 * (width - rule.width);
  rule.width = static_cast<std::int8_t>(width);
  return rule;
}

/// Returns how far ahead the kernel should prefetch. If a tile has all the channels, and each
/// vector lies within one pixel, the distance is a few windows along the row. Otherwise it is the
/// step from this tile to the next.
core::Offsets step_ahead(const PoolJob& job, const TileShape& tile_shape) {
  // Along a row, the input is prefetched about this many bytes ahead, as a whole number of windows,
  // so that the memory arrives in time.
  constexpr std::int64_t kBytesAlongRow = 2048;
  const BoxSize& size = tile_shape.size;
  const auto along = [&](std::size_t i) {
    const core::SpatialAxis& axis = job.axes[i];
    return core::Offsets{std::min(axis.stride, axis.length) * axis.input_stride, axis.output_stride,
                         0};
  };
  if (size.channels < job.loops.channels.length)
    return job.loops.channels.step.times(size.channels);
  if (!tile_shape.is_along_rows && job.windows[kX].size() > 1)
    return along(kX).times(1 + kBytesAlongRow / (std::abs(along(kX).input) + 1));
  for (const std::size_t i : {kX, kY, kZ}) {
    if (size.sides[i] < job.windows[i].size()) return along(i).times(size.sides[i]);
  }
  return job.loops.others[0].step.times(std::min(size.planes, job.loops.others[0].length));
}

}  // namespace

TileRunner::TileRunner(const PoolJob& given_job, const TileShape& given_tile_shape,
                       bool tries_floats)
    : job(given_job),
      tile_shape(given_tile_shape),
      rule_(in_lanes(*job.key, tile_shape.width)),
      shortcut_(tries_floats && tile_shape.width == job.input.width &&
                tries_float_compares(job, tile_shape.with_indices)) {
  for (const bool as_floats : {false, true}) {
    const FoldChoice choice{rule_, as_floats, tile_shape.with_indices};
    kernels_[as_floats] = {input_folds(job.target, choice), scratch_folds(job.target, choice)};
  }
  const core::Offsets step = step_ahead(job, tile_shape);
  ahead_ = {step.input, step.output[0], step.output[1]};
}

void TileRunner::operator()(const Box& box) {
  const core::Offsets corner = at_corner(job, box, reach_of(job.axes, box.ranges));
  const Sides sides = sides_of(box, box.ranges);
  const std::array<Area, 2> outputs{Area::in(job, job.loops, 1, corner),
                                    Area::in(job, job.loops, 2, corner)};
  std::array<Area, 2> written = outputs;
  for (std::size_t i = 0; i < job.output_count(); ++i) {
    const std::int64_t width = i == 0 ? tile_shape.width : job.index_width();
    if (width != outputs[i].width || !has_runs(outputs[i], sides))
      written[i] = Area::dense(staged_outputs_[i].at_least(volume_of(sides) * width), sides, width);
  }
  run_from_input(box, Area::in(job, job.loops, 0, corner), written[0], written[1], corner.ordinal);
  for (std::size_t i = 0; i < job.output_count(); ++i) {
    if (written[i].data != outputs[i].data) copy_area(job.target, written[i], outputs[i], sides);
  }
}

void TileRunner::run_from_input(const Box& box, const Area& input, const Area& values,
                                const Area& indices, std::int64_t origin) {
  const Sides sides = sides_of(box, reach_of(tile_shape.axes, box.ranges));
  TileAreas areas{input, values, indices};
  if (needs_no_conversion() && has_runs(input, sides)) {
    const PassList& in_place = pass_list(box, areas, false);
    const std::int64_t at = input.data - job.input.data();
    if (at + in_place.reads.begin >= job.input.extent.begin &&
        at + in_place.reads.end <= job.input.extent.end)
      return execute(in_place, areas, origin, false);
  }
  areas.from = Area::dense(nullptr, sides, tile_shape.width);
  const PassList& staged = pass_list(box, areas, true);
  areas.from = stage(input, sides, staged.reads);
  execute(staged, areas, origin, true);
}

void TileRunner::run(const Box& box, const TileAreas& areas, std::int64_t origin) {
  execute(pass_list(box, areas, true), areas, origin, true);
}

Area TileRunner::stage(const Area& input, const Sides& sides, Range reads) {
  const std::int64_t before = core::round_up(-reads.begin, kCacheLine);
  std::byte* memory =
      staged_input_.at_least(before + std::max(reads.end, volume_of(sides) * tile_shape.width));
  const Area staged = Area::dense(memory + before, sides, tile_shape.width);
  copy_area(job.target, input, staged, sides,
            job.input.dtype == DType::boolean ? Conversion::truth : Conversion::top_bits);
  return staged;
}

const PassList& TileRunner::pass_list(const Box& box, const TileAreas& areas, bool is_staged) {
  return pass_lists_.find(tile_shape.axes, box, is_staged ? 1 : 0,
                          [&] { return pass_list_for(tile_shape, box, areas); });
}

void TileRunner::execute(const PassList& pass_list, const TileAreas& areas, std::int64_t origin,
                         bool is_staged) {
  const std::int64_t half = core::round_up(pass_list.scratch_bytes, kCacheLine);
  // Scratch memory holds the winners in its first `winner_bytes_` bytes, and their positions after
  // that. The boundary is never moved down for a smaller tile. If it were, positions would be
  // written where a later, larger tile keeps its winners. A lane beyond the end of a row could then
  // load such a position as a float, and raise a false alarm if its bits were those of a NaN.
  winner_bytes_ = std::max(winner_bytes_, 2 * half + kCacheLine);
  const bool has_positions = tile_shape.with_indices || rule_.zeros_tie;
  std::byte* winners = scratch_.at_least(winner_bytes_ * (has_positions ? 2 : 1));
  std::byte* positions = winners + (has_positions ? winner_bytes_ : 0);
  const auto run_folds = [&](bool as_floats) {
    bool holds = true;
    for (const Fold& fold : pass_list.folds) {
      const std::int64_t from = fold.source == 1 ? half : 0;
      const std::int64_t to = fold.source == 0 ? half : 0;
      const bool is_last = fold.sink == Sink::outputs;
      const FoldMemory memory{fold.source < 0 ? areas.from.data : winners + from,
                              winner_bytes_,
                              is_last ? areas.values.data : winners + to,
                              is_last ? areas.indices.data : positions + to,
                              areas.indices.width,
                              origin,
                              is_staged ? decltype(ahead_){} : ahead_};
      holds &= kernels_[as_floats][fold.source >= 0][fold.takes_evens](fold, memory, rule_);
    }
    return holds;
  };
  shortcut_.run(
      [&](const FloatUnit& unit) {
        // Lanes beyond the end of a row load whatever is left in scratch memory. If the previous
        // tile left integer keys there, one of them could have the bits of a NaN, and this attempt
        // with float instructions would be thrown away needlessly. So such keys are cleared first.
        if (std::exchange(has_exact_keys_in_scratch_, false)) scratch_.clear();
        return run_folds(true) && !unit.saw_nan();
      },
      [&] {
        has_exact_keys_in_scratch_ = true;
        run_folds(false);
      });
}

}  // namespace argpeak::cpu
