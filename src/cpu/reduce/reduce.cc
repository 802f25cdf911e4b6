// Runs a schedule: scans each tile's chunks, merges their winners, and has them written.
#include "cpu/reduce/reduce.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "core/dtype.h"
#include "core/odometer.h"
#include "cpu/float_unit.h"
#include "cpu/pack.h"
#include "cpu/reduce/scan.h"
#include "cpu/reduce/schedule.h"
#include "cpu/reduce/small.h"
#include "cpu/reduce/writer.h"
#include "cpu/scratch.h"
#include "cpu/threads.h"

namespace argpeak::cpu {
namespace {

using core::Loop;
using core::Odometer;
using core::Offsets;

struct OutputTile {
  Offsets first;
  std::int64_t outputs;
};

/// Where the arrays of a Winners lie in a piece of scratch memory.
class WinnersLayout {
 public:
  WinnersLayout(const core::ReducePlan& plan, std::int64_t lanes, std::int64_t position_width)
      : with_indices_(core::has_indices(plan.returns)),
        key_bytes_(core::round_up(lanes * plan.keys[0]->width, kMaxVectorBytes)),
        side_bytes_(key_bytes_ +
                    (with_indices_ ? core::round_up(lanes * position_width, kMaxVectorBytes) : 0)),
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
        width_(plan.keys[0]->width),
        sides_(core::side_count(plan.returns)),
        vector_lanes_(vector_lanes(target, width_)),
        position_width_(position_width()),
        scan_(scan_kernel(target, false)),
        float_scan_(has_float_keys(target, *plan.keys[0]) ? scan_kernel(target, true) : nullptr),
        pack_(schedule_.is_packed ? pack_kernel(target, width_) : nullptr),
        results_(result_kernels(target, width_)),
        scanned_(plan, schedule_.lanes(), position_width_),
        merged_(plan, schedule_.lanes(), 8) {}

  void run() {
    const std::int64_t items = schedule_.tiles.count * schedule_.parts;
    const std::int64_t worker_bytes = scanned_.size() + staging_bytes();
    const std::int64_t merges = schedule_.parts > 1 ? items : schedule_.workers;
    const Scratch scratch(worker_bytes * schedule_.workers +
                          merged_.size() * (is_direct() ? 0 : merges));
    std::byte* merged = scratch.data() + worker_bytes * schedule_.workers;

    for_each_share(schedule_.workers, items, [&](int worker, Range range) {
      std::byte* own = scratch.data() + worker * worker_bytes;
      if (schedule_.workers == 1) return work(range, worker, own, merged);
      // The original shares cache lines with the stack that the calling thread keeps writing.
      Job(*this).work(range, worker, own, merged);
    });
    if (schedule_.parts > 1) merge_parts(merged);
  }

 private:
  ScanKernel scan_kernel(Target target, bool as_floats) const {
    const ScanChoice choice{*plan_.keys[0], plan_.returns, as_floats};
    switch (schedule_.pattern) {
      case Pattern::rows:
        return rows_kernel(target, choice);
      case Pattern::medium_rows:
        return medium_rows_kernel(target, choice);
      case Pattern::short_rows:
        return short_rows_kernel(target, choice);
      default:
        return columns_kernel(target, choice);
    }
  }

  std::int64_t position_width() const {
    if (schedule_.pattern == Pattern::medium_rows) return medium_row_position_width(width_);
    return schedule_.pattern == Pattern::rows ? 8 : width_;
  }

  std::int64_t staging_bytes() const {
    if (schedule_.is_packed) return kPackedBytes + kMaxVectorBytes;
    return schedule_.pattern == Pattern::short_rows ? kShortRowScratch : 0;
  }

  /// One block holds whole sets, and its positions are ordinals up to a shift and a sign.
  bool is_direct() const {
    const Region& region = schedule_.regions[0];
    return region.chunks.count == 1 && region.folds == 1 &&
           std::abs(region.chunks.cut.step.ordinal) <= 1;
  }

  OutputTile tile_at(const Odometer& odometer) const {
    const Tiling& tiles = schedule_.tiles;
    return {odometer.offsets(), tiles.length_of_piece(odometer.counter(tiles.pieces_loop))};
  }

  void work(Range items, int worker, std::byte* scratch, std::byte* merged) {
    const std::int64_t parts = schedule_.parts;
    const Winners scanned = scanned_.at(scratch);
    std::byte* staging = scratch + scanned_.size();
    Odometer tiles(schedule_.tiles.loops, plan_.origin, items.begin == 0 ? 0 : items.begin / parts);
    std::int64_t part = items.begin == 0 ? 0 : items.begin % parts;
    for (std::int64_t item = items.begin; item < items.end; ++item) {
      const OutputTile tile = tile_at(tiles);
      if (is_direct()) {
        const Loop& steps = schedule_.regions[0].chunks.cut;
        scan(tile.first.input, tile.outputs, steps, staging, scanned);
        write(tile, scanned, {nullptr, position_width_, tile.first.ordinal, steps.step.ordinal});
      } else {
        const Winners best = merged_.at(merged + merged_.size() * (parts > 1 ? item : worker));
        scan_chunks(tile, part, staging, scanned, best);
        if (parts == 1) finish(tile, best);
      }
      if (++part == parts) {
        part = 0;
        tiles.advance();
      }
    }
  }

  void scan(std::int64_t offset, std::int64_t lanes, const Loop& steps, std::byte* staging,
            const Winners& winners) {
    Block block{.data = plan_.input.data() + offset,
                .lanes = lanes,
                .lane_stride = schedule_.lane_stride,
                .steps = steps.length,
                .step_stride = steps.step.input,
                .prefers_last = steps.step.ordinal < 0,
                .end = plan_.input.end(),
                .scratch = staging};
    if (schedule_.is_packed) pack(block);
    if (float_scan_ != nullptr && scan_as_floats(block, winners)) return;
    float_scan_ = nullptr;
    scan_(block, *plan_.keys[0], winners);
  }

  bool scan_as_floats(const Block& block, const Winners& winners) const {
    const FloatUnit unit;
    float_scan_(block, *plan_.keys[0], winners);
    if (!plan_.keys[0]->omits_nan && unit.saw_nan()) return false;
    for (std::size_t side = 0; side < sides_; ++side) {
      if (!results_.settle(*plan_.keys[side], winners.keys[side], block.lanes)) return false;
    }
    return true;
  }

  /// Copies the block to its scratch memory with the elements that the kernel needs adjacent.
  void pack(Block& block) const {
    const bool is_rows = schedule_.pattern == Pattern::rows;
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

  void scan_chunks(const OutputTile& tile, std::int64_t part, std::byte* staging,
                   const Winners& scanned, const Winners& best) {
    clear(best, tile.outputs * schedule_.regions[0].folds);
    for (std::size_t i = 0; i < schedule_.region_count; ++i) {
      const Region& region = schedule_.regions[i];
      const Tiling& chunks = region.chunks;
      const std::int64_t lanes = tile.outputs * region.folds;
      const Range range = share_of(chunks.count, schedule_.parts, part);
      Offsets origin = tile.first;
      origin.add(region.origin, 1);
      Odometer chunk(chunks.loops, origin, range.begin);
      for (std::int64_t c = range.begin; c < range.end; ++c, chunk.advance()) {
        Loop steps{chunks.length_of_piece(chunk.counter(chunks.pieces_loop)), chunks.cut.step};
        Offsets first = chunk.offsets();
        if (schedule_.pattern == Pattern::rows && steps.length < vector_lanes_) {
          // The kernel needs a whole vector. Reading some neighbours twice changes no winner.
          const std::int64_t before = chunk.counter(chunks.pieces_loop) * chunks.piece;
          first.add(steps.step, -std::min(before, vector_lanes_ - steps.length));
          steps.length = vector_lanes_;
        }
        scan(first.input, lanes, steps, staging, scanned);
        merge(scanned, {nullptr, position_width_, first.ordinal, steps.step.ordinal}, lanes, best);
      }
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

  void merge_parts(std::byte* merged) const {
    Odometer tiles(schedule_.tiles.loops, plan_.origin, 0);
    for (std::int64_t i = 0; i < schedule_.tiles.count; ++i, tiles.advance()) {
      const OutputTile tile = tile_at(tiles);
      const Winners best = merged_.at(merged);
      for (std::int64_t part = 1; part < schedule_.parts; ++part) {
        merge(merged_.at(merged + part * merged_.size()), {nullptr, 8, 0, 1},
              tile.outputs * schedule_.regions[0].folds, best);
      }
      finish(tile, best);
      merged += schedule_.parts * merged_.size();
    }
  }

  /// Merges the upper folds into the lower ones until each output has one lane, and writes them.
  void finish(const OutputTile& tile, const Winners& best) const {
    for (std::int64_t folds = schedule_.regions[0].folds; folds > 1;) {
      const std::int64_t lower = (folds + 1) / 2;
      Winners upper = best;
      for (std::size_t side = 0; side < sides_; ++side) {
        upper.keys[side] += lower * tile.outputs * width_;
        if (upper.positions[side] != nullptr) upper.positions[side] += lower * tile.outputs * 8;
      }
      merge(upper, {nullptr, 8, lower * schedule_.fold_ordinal, 1}, (folds - lower) * tile.outputs,
            best);
      folds = lower;
    }
    write(tile, best, {nullptr, 8, 0, 1});
  }

  void write(const OutputTile& tile, const Winners& winners, const Positions& ordinals) const {
    std::array<Leaders, 2> sides{Leaders{winners.keys[0], ordinals},
                                 Leaders{winners.keys[1], ordinals}};
    sides[0].ordinals.data = winners.positions[0];
    sides[1].ordinals.data = winners.positions[1];
    write_results(plan_, results_, tile.first, {tile.outputs, schedule_.tiles.cut.step}, sides);
  }

  /// Loses every tie. Each lane meets a real element before its folds are merged.
  static constexpr std::int64_t kNoOrdinal = INT64_MAX;

  const core::ReducePlan& plan_;
  Schedule schedule_;
  std::int64_t width_;
  std::size_t sides_;
  std::int64_t vector_lanes_;
  std::int64_t position_width_;
  ScanKernel scan_;
  /// Null once it has failed: data with one NaN tends to have more.
  ScanKernel float_scan_;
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
