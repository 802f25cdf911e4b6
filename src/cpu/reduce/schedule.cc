#include "cpu/reduce/schedule.h"

#include <algorithm>
#include <numeric>

#include "core/arithmetic.h"
#include "cpu/reduce/scan.h"
#include "cpu/threads.h"

namespace argpeak::cpu {
namespace {

using core::divide_up;
using core::Loop;
using core::Loops;

/// A tile's keys and positions stay in the first-level cache beside the rows streaming past.
constexpr std::int64_t kColumnTileBytes = kCanPrefetch ? 4096 : 16384;
/// Smaller, so that reading rows and writing results alternate finely enough to overlap.
constexpr std::int64_t kShortRowTileBytes = 2048;
constexpr std::int64_t kRowTileLanes = 256;
/// Bounds the work that is lost when a block has to be scanned again for a NaN.
constexpr std::int64_t kBlockBytes = std::int64_t{2} << 20;
/// Packed tiles are narrow so that a block holds enough steps to be worth a merge.
constexpr std::int64_t kPackedTileBytes = 512;
/// Columns narrower than this are folded, if their rows are adjacent.
constexpr std::int64_t kFoldedBytes = 512;
/// With fewer tiles for each worker, an uneven share would leave cores idle.
constexpr std::int64_t kEvenTilesPerWorker = 8;

constexpr std::size_t kNone = kMaxRank;

/// The loops that a kernel runs over, as places in the plan's lists.
struct Choice {
  Pattern pattern;
  std::size_t steps = kNone;
  std::size_t kept_lanes = kNone;
  std::size_t folded = kNone;
};

class Chooser {
 public:
  Chooser(const core::ReducePlan& plan, Target target)
      : kept_(plan.kept),
        reduced_(plan.reduced),
        width_(plan.keys[0]->width),
        vector_lanes_(vector_lanes(target, width_)),
        with_indices_(core::has_indices(plan.returns)) {}

  Choice choose() const {
    if (reduced_.empty()) return {Pattern::columns, kNone, widest_kept()};
    const bool kept_is_innermost =
        !kept_.empty() && kept_[0].step.input != 0 && kept_[0].step.input < reduced_[0].step.input;
    return kept_is_innermost ? across_columns() : along_rows();
  }

 private:
  Choice across_columns() const {
    const Loop& columns = kept_[0];
    const Loop& rows = reduced_[0];
    const std::int64_t row_bytes = columns.length * width_;
    const bool rows_are_adjacent =
        rows.step.input - columns.step.input == (columns.length - 1) * columns.step.input;
    if (rows_are_adjacent && 2 * row_bytes <= kFoldedBytes &&
        rows.length * row_bytes >= 4 * kFoldedBytes) {
      return {Pattern::columns, 0, 0, 0};
    }
    if (columns.length < vector_lanes_) {
      // Most of each vector would be idle. Another loop may fill it at less cost.
      const bool is_narrow = row_bytes < 16;
      const std::size_t widest = widest_kept();
      if (widest != 0 && kept_[widest].length >= vector_lanes_ && is_transposable(rows) &&
          (is_narrow || rows.length < 8)) {
        return {Pattern::short_rows, 0, widest};
      }
    }
    return {Pattern::columns, best_steps(), 0};
  }

  Choice along_rows() const {
    const Loop& row = reduced_[0];
    Choice choice{Pattern::rows, 0};
    // Lanes follow the next loop in memory that is long enough, kept or not.
    const std::size_t kept = widest_kept();
    const std::size_t folded = widest(reduced_, 1);
    const Loop* lanes = kept == kNone ? nullptr : &kept_[kept];
    if (folded != kNone && (lanes == nullptr || suits_lanes_better(reduced_[folded], *lanes))) {
      choice.folded = folded;
      lanes = &reduced_[folded];
    } else {
      choice.kept_lanes = kept;
    }

    const bool fills_vectors = lanes != nullptr && lanes->length >= vector_lanes_;
    const bool has_gaps = row.step.input != width_;
    if (row.length < vector_lanes_ ||
        (fills_vectors && row.length < short_row(has_gaps) && is_transposable(row))) {
      choice.pattern = is_transposable(row) ? Pattern::short_rows : Pattern::columns;
    } else if (!has_gaps && row.length <= kMediumRowVectors * vector_lanes_) {
      choice.pattern = Pattern::medium_rows;
    }
    return choice;
  }

  /// Below this length, transposing a row costs less than merging its lanes or packing it.
  std::int64_t short_row(bool has_gaps) const {
    if (has_gaps) return 4 * vector_lanes_;
    if (!with_indices_) return vector_lanes_ * (width_ >= 4 ? 4 : 3) / 2;
    if (width_ >= 4 && vector_lanes_ >= 8) return 72;
    return vector_lanes_ * (width_ == 1 ? 7 : 5) / 2;
  }

  /// Transposing handles the elements between the steps too, so they must be few.
  bool is_transposable(const Loop& row) const {
    const std::int64_t stride = row.step.input;
    return (stride & (width_ - 1)) == 0 && stride <= 16 &&
           (row.length - 1) * stride < kShortRowSpan * width_;
  }

  bool suits_lanes_better(const Loop& a, const Loop& b) const {
    if (a.length < vector_lanes_ || b.length < vector_lanes_) return a.length > b.length;
    return b.step.input == 0 || a.step.input < b.step.input;
  }

  std::size_t widest(const Loops& loops, std::size_t first) const {
    std::size_t best = kNone;
    for (std::size_t i = first; i < loops.size(); ++i) {
      const bool is_full = best != kNone && loops[best].length >= vector_lanes_;
      if (best == kNone || (!is_full && loops[i].length > loops[best].length)) best = i;
    }
    return best;
  }

  /// The innermost kept loop that fills a vector, or else the longest.
  std::size_t widest_kept() const { return widest(kept_, 0); }

  /// Every chunk ends in a merge, so a short innermost loop gives way to the longest.
  std::size_t best_steps() const {
    constexpr std::int64_t kLongEnough = 32;
    std::size_t best = 0;
    for (std::size_t i = 1; i < reduced_.size() && reduced_[best].length < kLongEnough; ++i) {
      if (reduced_[i].length > reduced_[best].length) best = i;
    }
    return best;
  }

  const Loops& kept_;
  const Loops& reduced_;
  std::int64_t width_;
  std::int64_t vector_lanes_;
  bool with_indices_;
};

Loop loop_at(const Loops& loops, std::size_t place) {
  return place == kNone ? Loop{1, {}} : loops[place];
}

/// Replaces loop `place` by its pieces, keeping the loops in memory order.
void cut_into(Tiling& tiling, const Loops& loops, std::size_t place, std::int64_t piece) {
  tiling.cut = loop_at(loops, place);
  tiling.piece = std::min(piece, tiling.cut.length);
  const std::int64_t count = divide_up(tiling.cut.length, piece);
  const Loop pieces{count, tiling.cut.step.times(count > 1 ? piece : 0)};
  tiling.pieces_loop = kNone;
  const auto add_pieces = [&] {
    tiling.pieces_loop = tiling.loops.size();
    tiling.loops.push_back(pieces);
  };
  for (std::size_t i = 0; i < loops.size(); ++i) {
    if (i == place) continue;
    const bool is_outside = loops[i].step.input > pieces.step.input || loops[i].step.input == 0;
    if (is_outside && tiling.pieces_loop == kNone) add_pieces();
    tiling.loops.push_back(loops[i]);
  }
  if (tiling.pieces_loop == kNone) add_pieces();
  tiling.count = iteration_count(tiling.loops);
}

double bytes_touched(const core::ReducePlan& plan) {
  const std::int64_t input = iteration_count(plan.reduced);
  const std::int64_t output = plan.outputs[0].width + plan.outputs[1].width;
  return static_cast<double>(iteration_count(plan.kept)) *
         (static_cast<double>(input) * plan.keys[0]->width + static_cast<double>(output));
}

std::int64_t most_lanes(Pattern pattern, bool is_packed, std::int64_t width, std::int64_t steps) {
  if (pattern == Pattern::rows) {
    return is_packed ? 8 : std::clamp<std::int64_t>(kBlockBytes / width / steps, 1, kRowTileLanes);
  }
  if (pattern == Pattern::medium_rows) return kRowTileLanes;
  if (pattern == Pattern::short_rows) return kShortRowTileBytes / width;
  return (is_packed ? kPackedTileBytes : kColumnTileBytes) / width;
}

std::int64_t most_steps(const Schedule& schedule, const core::ReducePlan& plan) {
  const std::int64_t width = plan.keys[0]->width;
  if (schedule.pattern == Pattern::medium_rows || schedule.pattern == Pattern::short_rows)
    return INT64_MAX;
  std::int64_t steps = kBlockBytes / (schedule.lanes() * width);
  if (schedule.pattern == Pattern::columns && core::has_indices(plan.returns) && width < 8) {
    steps = std::min(steps, std::int64_t{1} << (8 * width));
  }
  return schedule.is_packed ? std::min(steps, kPackedBytes / (schedule.lanes() * width)) : steps;
}

/// Lanes in a tile: as many as fit, evened out so that the workers get equal shares.
std::int64_t tile_lanes(std::int64_t length, std::int64_t most, std::int64_t granule,
                        std::int64_t other_tiles, int workers) {
  std::int64_t tiles = divide_up(length, most);
  if (workers > 1 && tiles * other_tiles < kEvenTilesPerWorker * workers) {
    const std::int64_t even =
        core::round_up(tiles, workers / std::gcd<std::int64_t>(other_tiles, workers));
    const bool splits_well = length >= even * granule * kEvenTilesPerWorker || length % even == 0;
    if (splits_well && length >= even * granule) tiles = even;
  }
  return tiles == 1 ? length : core::round_up(divide_up(length, tiles), granule);
}

/// Vectors are filled best when the folds make a whole number of them.
std::int64_t fold_count(std::int64_t length, std::int64_t columns, std::int64_t most,
                        std::int64_t granule) {
  const std::int64_t folds = std::min(most / columns, length);
  const std::int64_t whole = granule / std::gcd(columns, granule);
  return folds > whole && folds < length ? folds - folds % whole : folds;
}

}  // namespace

Schedule::Schedule(const core::ReducePlan& plan, Target target)
    : workers(worker_count(bytes_touched(plan))) {
  const std::int64_t width = plan.keys[0]->width;
  const Choice choice = Chooser(plan, target).choose();
  const Loop outputs = loop_at(plan.kept, choice.kept_lanes);
  const Loop folded = loop_at(plan.reduced, choice.folded);
  const Loop steps = loop_at(plan.reduced, choice.steps);
  pattern = choice.pattern;
  lane_stride = choice.kept_lanes != kNone ? outputs.step.input : folded.step.input;
  fold_ordinal = folded.step.ordinal;
  is_packed = (pattern == Pattern::rows && steps.step.input != width) ||
              (pattern == Pattern::columns && lane_stride != width);

  const std::int64_t granule = pattern == Pattern::rows ? 1 : vector_lanes(target, width);
  std::int64_t most = most_lanes(pattern, is_packed, width, steps.length);
  std::int64_t folds = 1;
  if (choice.folded == kNone) {
    const std::int64_t other_tiles =
        plan.kept.size() < 2 ? 1 : iteration_count(plan.kept) / outputs.length;
    most = tile_lanes(outputs.length, most, granule, other_tiles, workers);
  } else {
    // Every fold is merged by scalar code at the end, so a short job gets few.
    const std::int64_t rounds = choice.folded == choice.steps ? 32 : 2 * std::int64_t{workers};
    const std::int64_t wanted = std::max(folded.length / rounds * outputs.length, 4 * granule);
    most = std::max(std::min(most, wanted), outputs.length);
    folds = fold_count(folded.length, outputs.length, most, granule);
  }
  cut_into(tiles, plan.kept, choice.kept_lanes, most);

  if (workers > 1 && tiles.count < kEvenTilesPerWorker * workers && tiles.count % workers != 0) {
    parts = std::min<std::int64_t>(workers / std::gcd<std::int64_t>(tiles.count, workers),
                                   divide_up(kEvenTilesPerWorker * workers, tiles.count));
  }

  regions[0].folds = folds;
  const std::int64_t remainder = folds == 1 ? 0 : folded.length % folds;
  region_count = remainder == 0 ? 1 : 2;
  for (std::size_t i = 0; i < region_count; ++i) {
    Region& region = regions[i];
    region.folds = i == 0 ? folds : remainder;
    region.origin = folded.step.times(i == 0 ? 0 : folded.length - remainder);
    Loops loops = plan.reduced;
    if (choice.folded != kNone) {
      const std::int64_t rounds = i == 0 ? folded.length / folds : 1;
      loops[choice.folded] = {rounds, folded.step.times(rounds > 1 ? folds : 1)};
    }
    const std::int64_t length = loop_at(loops, choice.steps).length;
    std::int64_t pieces = divide_up(length, most_steps(*this, plan));
    if (parts > 1 && (pattern == Pattern::rows || pattern == Pattern::columns)) {
      const std::int64_t others = iteration_count(loops) / length;
      if (others * pieces < kEvenTilesPerWorker * parts) {
        pieces = core::round_up(pieces, parts / std::gcd(others, parts));
      }
    }
    cut_into(region.chunks, loops, choice.steps, divide_up(length, pieces));
  }
  parts = std::min(parts, regions[0].chunks.count);
  workers = static_cast<int>(std::min<std::int64_t>(workers, tiles.count * parts));
}

}  // namespace argpeak::cpu
