// Runs a reduction on the CPU, as its Schedule says.
//
// The outputs are cut into "tiles", and each tile's input into "chunks". A kernel scans one chunk
// as several sequences side by side, called "lanes", and finds a winner for each lane. The winners
// of a tile's chunks are merged, then any lanes that share an output are merged ("folded"), and the
// results are written. If there are too few tiles for the threads, each tile's chunks are divided
// into "parts", which are merged after the threads finish.
//
// A winner is the element with the largest "key" and, of equal keys, the lowest "ordinal". The
// ordinal numbers the elements of one output in the order in which they win ties
// (core/reduce_plan.h).
#include "cpu/reduce/reduce.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <memory>

#include "core/dtype.h"
#include "core/odometer.h"
#include "cpu/reduce/folder.h"
#include "cpu/reduce/one_run.h"
#include "cpu/reduce/scanner.h"
#include "cpu/reduce/schedule.h"
#include "cpu/reduce/tile_writer.h"
#include "cpu/simd/scratch.h"
#include "cpu/threads/threads.h"

namespace argpeak::cpu {
namespace {

using core::Loop;
using core::Odometer;
using core::Offsets;

struct Tile {
  Offsets first;
  /// The number of lanes in this tile. If the lanes run along a reduced axis, the chunk at the end
  /// of that axis may fill fewer of them.
  std::int64_t lanes;
};

/// Lays out the arrays of keys and positions that a Winners points to, within one piece of scratch
/// memory.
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
        masking_(plan.mask.handle != nullptr ? std::make_shared<Masking>(plan, schedule_, target)
                                             : nullptr),
        folder_(schedule_.box),
        writer_(plan, target, schedule_.box),
        width_(plan.keys[0]->width),
        sides_(core::side_count(plan.returns)),
        is_direct_(schedule_.chunks.empty() && !folder_.is_needed() &&
                   std::abs(schedule_.steps.loop.step.ordinal) <= 1),
        scanner_(plan, schedule_, target, is_direct_, masking_.get()),
        winner_kernels_(winner_kernels(target, width_)),
        scanned_(plan, schedule_.lanes(), scanner_.position_width()),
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
      // Each thread works on its own copy of the Job. The original shares cache lines with the
      // calling thread's stack, whose writes would slow the other threads' reads.
      Job(*this).work(range, worker, own, merged);
    });
    if (schedule_.parts > 1) merge_parts(merged, scratch.data());
  }

 private:
  /// The size of the scratch memory that the kernel and the writer share. They never use it at the
  /// same time.
  std::int64_t staging_bytes() const {
    return std::max(writer_.scratch_bytes(), scanner_.scratch_bytes());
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
        const Reading reading =
            scan(tile.first, tile.lanes, schedule_.steps.loop, staging, scanned);
        write(tile, tile.lanes, scanned, reading, staging);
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

  Reading scan(const Offsets& first, std::int64_t lanes, const Loop& steps, std::byte* staging,
               const Winners& winners) {
    return scanner_.scan(first, lanes, steps, staging,
                         is_direct_ ? writer_.destinations(first) : Destinations{}, winners);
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
      if (const std::int64_t fewest = scanner_.fewest_steps(); steps.length < fewest) {
        // This chunk is shorter than the one vector that the kernel needs, so extend it into its
        // neighbours. Reading an element twice changes no winner.
        first.add(steps.step, -std::min(schedule_.steps.start_at(chunk), fewest - steps.length));
        steps.length = fewest;
      }
      merge(scanned, scan(first, lanes, steps, staging, scanned).ordinals, lanes, best);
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
      winner_kernels_.merge(candidates.keys[side], ordinals, lanes, best.keys[side],
                            best.positions[side]);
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
    write(tile, outputs, best, {{nullptr, 8, 0, 1}}, staging);
  }

  void write(const Tile& tile, std::int64_t outputs, const Winners& winners, const Reading& reading,
             std::byte* staging) const {
    writer_.write(tile.first, outputs, winners, reading, staging);
    if (masking_ != nullptr) masking_->fix_masked_ties(tile.first, outputs, winners.keys[0]);
  }

  /// The ordinal that a lane has before its first chunk is merged in. The lowest ordinal wins a
  /// tie, so any real element replaces this one, even an element with the lowest possible key.
  static constexpr std::int64_t kNoOrdinal = INT64_MAX;

  const core::ReducePlan& plan_;
  Schedule schedule_;
  std::shared_ptr<Masking> masking_;
  Folder folder_;
  TileWriter writer_;
  std::int64_t width_;
  std::size_t sides_;
  /// True if the kernel's winners can be written as results without any merging. That needs each
  /// lane of a single chunk to cover all the elements of one output. It also needs the ordinal to
  /// change by at most 1 from one element of a lane to the next, because the writer can only add or
  /// subtract a winner's position, not scale it.
  bool is_direct_;
  Scanner scanner_;
  const WinnerKernels& winner_kernels_;
  WinnersLayout scanned_;
  WinnersLayout merged_;
};

}  // namespace

void run(const core::ReducePlan& plan) {
  const Target target = active_target();
  if (plan.mask.handle != nullptr || !reduce_small(plan)) Job(plan, target).run();
}

}  // namespace argpeak::cpu
