// Runs a schedule: scans each tile's chunks, merges their winners, and has them written.
#include "cpu/reduce/reduce.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "core/dtype.h"
#include "core/odometer.h"
#include "cpu/float_unit.h"
#include "cpu/pack.h"
#include "cpu/reduce/folder.h"
#include "cpu/reduce/one_run.h"
#include "cpu/reduce/scan.h"
#include "cpu/reduce/schedule.h"
#include "cpu/reduce/writer.h"
#include "cpu/scratch.h"
#include "cpu/threads.h"

namespace argpeak::cpu {
namespace {

using core::Loop;
using core::Odometer;
using core::Offsets;

struct Tile {
  Offsets first;
  /// Its first chunk has them all.
  std::int64_t lanes;
};

/// Where the arrays of a Winners lie in a piece of scratch memory.
class WinnersLayout {
 public:
  WinnersLayout(const core::ReducePlan& plan, std::int64_t lanes, std::int64_t position_width)
      : with_indices_(core::has_indices(plan.returns)),
        key_bytes_(room_for(lanes * plan.keys[0]->width)),
        side_bytes_(key_bytes_ + (with_indices_ ? room_for(lanes * position_width) : 0)),
        sides_(core::side_count(plan.returns)) {}

  std::int64_t size() const { return side_bytes_ * static_cast<std::int64_t>(sides_); }

  Winners at(std::byte* memory) const {
    Winners winners{};
    for (std::size_t side = 0; side < sides_; ++side, memory += side_bytes_) {
      winners.keys[side] = memory;
      if (with_indices_) winners.positions[side] = memory + key_bytes_;
    }
    return winners;
  }

 private:
  static std::int64_t room_for(std::int64_t bytes) {
    return core::round_up(bytes, kMaxVectorBytes) + kMaxVectorBytes;
  }

  bool with_indices_;
  std::int64_t key_bytes_;
  std::int64_t side_bytes_;
  std::size_t sides_;
};

class Job {
 public:
  Job(const core::ReducePlan& plan, Target target)
      : plan_(plan),
        schedule_(plan, target),
        folder_(schedule_.box),
        writer_(plan, target, schedule_.box),
        width_(plan.keys[0]->width),
        sides_(core::side_count(plan.returns)),
        vector_lanes_(vector_lanes(target, width_)),
        position_width_(position_width()),
        is_direct_(schedule_.chunks.empty() && !folder_.is_needed() &&
                   std::abs(schedule_.steps.loop.step.ordinal) <= 1),
        scan_(scan_kernel(target, false)),
        float_scan_(has_float_keys(target, *plan.keys[0]) ? scan_kernel(target, true) : nullptr),
        shortcut_(float_scan_ != nullptr),
        pack_(schedule_.is_packed ? pack_kernel(target, width_) : nullptr),
        results_(result_kernels(target, width_)),
        scanned_(plan, schedule_.lanes(), position_width_),
        merged_(plan, schedule_.lanes(), 8) {}

  void run() {
    const std::int64_t items = iteration_count(schedule_.tiles) * schedule_.parts;
    const std::int64_t worker_bytes = scanned_.size() + staging_bytes();
    const std::int64_t merges = schedule_.parts > 1 ? items : schedule_.workers;
    const Scratch scratch(worker_bytes * schedule_.workers +
                          merged_.size() * (is_direct_ ? 0 : merges));
    std::byte* merged = scratch.data() + worker_bytes * schedule_.workers;

    for_each_share(schedule_.workers, items, [&](int worker, Range range) {
      std::byte* own = scratch.data() + worker * worker_bytes;
      if (schedule_.workers == 1) return work(range, worker, own, merged);
      // The original shares cache lines with the stack that the calling thread keeps writing.
      Job(*this).work(range, worker, own, merged);
    });
    if (schedule_.parts > 1) merge_parts(merged, scratch.data());
  }

 private:
  ScanKernel scan_kernel(Target target, bool as_floats) const {
    // In ReduceMethod's order.
    constexpr std::array kKernels{rows_kernel, medium_rows_kernel, short_rows_kernel,
                                  columns_kernel, matrices_kernel};
    return kKernels[static_cast<std::size_t>(schedule_.method)](
        target, {*plan_.keys[0], plan_.returns, as_floats});
  }

  std::int64_t position_width() const {
    if (schedule_.method == ReduceMethod::medium_rows) return medium_row_position_width(width_);
    return schedule_.method == ReduceMethod::rows ? 8 : width_;
  }

  /// The kernel and the writer take turns with it.
  std::int64_t staging_bytes() const {
    const bool has_scratch =
        schedule_.method == ReduceMethod::short_rows || schedule_.method == ReduceMethod::matrices;
    return std::max({writer_.scratch_bytes(), has_scratch ? kShortRowScratch : 0,
                     schedule_.is_packed ? kPackedBytes + kMaxVectorBytes : 0});
  }

  Tile tile_at(const Odometer& tiles) const {
    const Cut& cut = schedule_.outermost;
    return {tiles.offsets(),
            schedule_.inner_lanes * (is_kept(cut.loop) ? cut.length_at(tiles) : cut.piece)};
  }

  void work(Range items, int worker, std::byte* scratch, std::byte* merged) {
    const std::int64_t parts = schedule_.parts;
    const Winners scanned = scanned_.at(scratch);
    std::byte* staging = scratch + scanned_.size();
    Odometer tiles(schedule_.tiles, plan_.origin, items.begin == 0 ? 0 : items.begin / parts);
    std::int64_t part = items.begin == 0 ? 0 : items.begin % parts;
    for (std::int64_t item = items.begin; item < items.end; ++item) {
      const Tile tile = tile_at(tiles);
      if (is_direct_) {
        const Loop& steps = schedule_.steps.loop;
        scan(tile.first, tile.lanes, steps, staging, scanned);
        write(tile.first, tile.lanes, scanned, ordinals_of(tile.first, steps), staging);
      } else {
        const Winners best = merged_.at(merged + merged_.size() * (parts > 1 ? item : worker));
        scan_chunks(tile, part, staging, scanned, best);
        if (parts == 1) finish(tile, best, staging);
      }
      if (++part == parts) {
        part = 0;
        tiles.advance();
      }
    }
  }

  Positions ordinals_of(const Offsets& first, const Loop& steps) const {
    const std::int64_t step = steps.step.ordinal;
    if (step >= 0 || schedule_.method <= ReduceMethod::medium_rows)
      return {nullptr, position_width_, first.ordinal, step};
    return {nullptr, position_width_, first.ordinal + (steps.length - 1) * step, -step};
  }

  void scan(const Offsets& first, std::int64_t lanes, const Loop& steps, std::byte* staging,
            const Winners& winners) {
    const std::int64_t set_lanes = schedule_.set_lanes;
    Block block{.data = plan_.input.data() + first.input,
                .lanes = set_lanes != 0 ? set_lanes : lanes,
                .lane_stride = schedule_.lane_stride,
                .steps = steps.length,
                .step_stride = steps.step.input,
                .sets = set_lanes != 0 ? lanes / set_lanes : 1,
                .set_stride = schedule_.set_stride,
                .prefers_last = steps.step.ordinal < 0,
                .end = plan_.input.end(),
                .scratch = staging,
                .destinations = is_direct_ ? writer_.destinations(first) : Destinations{}};
    if (schedule_.is_packed) pack(block);
    shortcut_.run(
        [&](const FloatUnit& unit) { return scan_as_floats(block, lanes, winners, unit); },
        [&] { scan_(block, *plan_.keys[0], winners); });
  }

  bool scan_as_floats(const Block& block, std::int64_t lanes, const Winners& winners,
                      const FloatUnit& unit) const {
    const core::KeyRule& rule = *plan_.keys[0];
    if (!rule.omits_nan && starts_with_nan(block, lanes)) return false;
    float_scan_(block, rule, winners);
    if (!rule.omits_nan && unit.saw_nan()) return false;
    const bool needs_keys = !is_direct_ || rule.omits_nan || !core::holds_indices(plan_.returns, 0);
    for (std::size_t side = 0; side < sides_ && needs_keys; ++side) {
      if (!results_.settle(*plan_.keys[side], winners.keys[side], lanes)) return false;
    }
    return true;
  }

  /// Spares a large block the first try where NaNs are everywhere.
  bool starts_with_nan(const Block& block, std::int64_t lanes) const {
    constexpr std::int64_t kLarge = 8192;
    if (lanes * block.steps < kLarge) return false;
    const bool is_along_steps = block.lanes < 16 || block.step_stride < block.lane_stride;
    const std::int64_t stride = is_along_steps ? block.step_stride : block.lane_stride;
    const std::int64_t count =
        std::min<std::int64_t>(is_along_steps ? block.steps : block.lanes, 16);
    return core::with_width(width_, [&](auto zero) {
      const core::ScalarKey<decltype(zero)> key(*plan_.keys[0]);
      bool has_nan = false;
      for (std::int64_t i = 0; i < count; ++i)
        has_nan |= key.is_nan(key.encode(core::KeyKind::floating,
                                         core::load<decltype(zero)>(block.data + i * stride)));
      return has_nan;
    });
  }

  /// Copies the block to its scratch memory with the elements that the kernel needs adjacent.
  void pack(Block& block) const {
    const bool is_rows = schedule_.method == ReduceMethod::rows;
    const std::int64_t runs = is_rows ? block.lanes : block.steps;
    const std::int64_t length = is_rows ? block.steps : block.lanes;
    std::int64_t& run_stride = is_rows ? block.lane_stride : block.step_stride;
    std::int64_t& stride = is_rows ? block.step_stride : block.lane_stride;
    for (std::int64_t run = 0; run < runs; ++run) {
      pack_(block.data + run * run_stride, stride, length, block.scratch + run * length * width_);
    }
    block.data = block.scratch;
    block.end = block.scratch + runs * length * width_;
    stride = width_;
    run_stride = length * width_;
  }

  void scan_chunks(const Tile& tile, std::int64_t part, std::byte* staging, const Winners& scanned,
                   const Winners& best) {
    clear(best, tile.lanes);
    const Range range = share_of(iteration_count(schedule_.chunks), schedule_.parts, part);
    const Cut& cut = schedule_.outermost;
    Odometer chunk(schedule_.chunks, tile.first, range.begin);
    for (std::int64_t c = range.begin; c < range.end; ++c, chunk.advance()) {
      const std::int64_t lanes =
          is_kept(cut.loop) ? tile.lanes : schedule_.inner_lanes * cut.length_at(chunk);
      Loop steps{schedule_.steps.length_at(chunk), schedule_.steps.loop.step};
      Offsets first = chunk.offsets();
      if (schedule_.method == ReduceMethod::rows && steps.length < vector_lanes_) {
        // The kernel needs a whole vector. Reading some neighbours twice changes no winner.
        first.add(steps.step,
                  -std::min(schedule_.steps.start_at(chunk), vector_lanes_ - steps.length));
        steps.length = vector_lanes_;
      }
      scan(first, lanes, steps, staging, scanned);
      merge(scanned, ordinals_of(first, steps), lanes, best);
    }
  }

  void clear(const Winners& best, std::int64_t lanes) const {
    for (std::size_t side = 0; side < sides_; ++side) {
      core::with_width(width_, [&](auto zero) {
        using T = decltype(zero);
        std::fill_n(reinterpret_cast<T*>(best.keys[side]), lanes, std::numeric_limits<T>::min());
      });
      if (best.positions[side] == nullptr) continue;
      std::fill_n(reinterpret_cast<std::int64_t*>(best.positions[side]), lanes, kNoOrdinal);
    }
  }

  void merge(const Winners& candidates, Positions ordinals, std::int64_t lanes,
             const Winners& best) const {
    for (std::size_t side = 0; side < sides_; ++side) {
      ordinals.data = candidates.positions[side];
      results_.merge(candidates.keys[side], ordinals, lanes, best.keys[side], best.positions[side]);
    }
  }

  void merge_parts(std::byte* merged, std::byte* staging) const {
    Odometer tiles(schedule_.tiles, plan_.origin, 0);
    for (std::int64_t left = iteration_count(schedule_.tiles); left > 0; --left, tiles.advance()) {
      const Tile tile = tile_at(tiles);
      const Winners best = merged_.at(merged);
      for (std::int64_t part = 1; part < schedule_.parts; ++part)
        merge(merged_.at(merged + part * merged_.size()), {nullptr, 8, 0, 1}, tile.lanes, best);
      finish(tile, best, staging);
      merged += schedule_.parts * merged_.size();
    }
  }

  void finish(const Tile& tile, const Winners& best, std::byte* staging) const {
    const std::int64_t outputs = folder_.outputs_in(tile.lanes);
    for (std::size_t side = 0; side < sides_ && folder_.is_needed(); ++side) {
      core::with_width(width_, [&](auto zero) {
        folder_.fold(outputs, reinterpret_cast<decltype(zero)*>(best.keys[side]),
                     reinterpret_cast<std::int64_t*>(best.positions[side]));
      });
    }
    write(tile.first, outputs, best, {nullptr, 8, 0, 1}, staging);
  }

  void write(const Offsets& first, std::int64_t outputs, const Winners& winners,
             const Positions& ordinals, std::byte* staging) const {
    std::array<Leaders, 2> sides{Leaders{winners.keys[0], ordinals},
                                 Leaders{winners.keys[1], ordinals}};
    sides[0].ordinals.data = winners.positions[0];
    sides[1].ordinals.data = winners.positions[1];
    writer_.write(first, outputs, sides, staging);
  }

  /// Loses every tie. Each lane meets a real element before it is folded.
  static constexpr std::int64_t kNoOrdinal = INT64_MAX;

  const core::ReducePlan& plan_;
  Schedule schedule_;
  Folder folder_;
  TileWriter writer_;
  std::int64_t width_;
  std::size_t sides_;
  std::int64_t vector_lanes_;
  std::int64_t position_width_;
  /// One block holds whole sets, and its positions are ordinals up to a shift and a sign.
  bool is_direct_;
  ScanKernel scan_;
  ScanKernel float_scan_;
  FloatShortcut shortcut_;
  PackKernel pack_;
  const ResultKernels& results_;
  WinnersLayout scanned_;
  WinnersLayout merged_;
};

}  // namespace

void run(const core::ReducePlan& plan) {
  const Target target = active_target();
  if (!reduce_small(plan)) Job(plan, target).run();
}

}  // namespace argpeak::cpu
