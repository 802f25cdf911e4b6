// Reduces the sets that Offsets, Ranges, Labels, Rolling and Running describe along one axis, for
// one thread. A set is the elements that give one result.
//
// A "line" is the elements along that axis. Each element is read as an "entry": its key, and a
// priority that settles ties (merge_kernels.h). Merging two entries keeps the better one. Entries
// are read one "tile" at a time, which is as many positions as fit a near cache. A tile has a row
// for each position. A row has one entry, or one "lane" for each line of a group that is processed
// together (lines.h); `pitch` is the length of a row.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <vector>

#include "cpu/sets/lines.h"
#include "cpu/threads/threads.h"

namespace argpeak::cpu {

/// Tells whether rolling windows are computed by doubling (SetWorker::rolling) rather than by
/// sliding. Doubling takes a pass for each bit of the window's length, but unlike sliding it fills
/// whole vectors even for a single line.
inline bool doubles(const core::SetPlan& plan, std::int64_t pitch) {
  // Such a window takes at most three doublings, and sliding takes about three passes too.
  constexpr std::int64_t kShortWindow = 8;
  return plan.form == core::SetForm::rolling && (pitch == 1 || plan.length <= kShortWindow);
}

inline std::int64_t rows_in_tile(const core::SetPlan& plan, std::int64_t pitch) {
  if (doubles(plan, pitch))
    return std::min(std::max(kTileEntries / pitch, 2 * plan.length), plan.along.length + 1);
  // Running and Labels do little but move memory. With small tiles, the next tile is prefetched
  // while this one is processed.
  const bool streams = plan.form == core::SetForm::running || plan.form == core::SetForm::labels;
  return std::max<std::int64_t>((streams && pitch == 1 ? 256 : kTileEntries) / pitch, 8);
}

template <typename K, typename ReadKey>
class SetWorker {
 public:
  using Key = K;

  SetWorker(const core::SetPlan& plan, std::int64_t pitch, std::int64_t table_rows)
      : lines_(plan, active_target()),
        rows_(rows_in_tile(plan, pitch)),
        tile_(plan, rows_ + (doubles(plan, pitch) ? plan.length : 0) + 1, pitch),
        table_(plan,
               plan.form == core::SetForm::labels ? table_rows : std::min(rows_, kTileEntries),
               pitch),
        integers_(2 * std::min(rows_, kTileEntries) + 2) {
    if (plan.form == core::SetForm::rolling && !doubles(plan, pitch))
      stretch_of(std::min(std::max(2 * plan.length, 4 * rows_), plan.along.length));
  }

  /// Reduces the sets of Offsets. Each tile is cut at the sets' bounds, and each piece is merged
  /// into its set's row of the table.
  void offsets(const StridedRange& lanes, Range sets) {
    std::int64_t* bounds = integers_.data();
    std::int64_t* cuts = bounds + rows_ + 1;
    for (std::int64_t first = sets.begin; first < sets.end; first += rows_) {
      const std::int64_t count = std::min(rows_, sets.end - first);
      lines_.plan.list.read(first, count + 1, bounds);
      for (std::int64_t i = 0; i <= count; ++i)
        bounds[i] = std::clamp(bounds[i], i == 0 ? 0 : bounds[i - 1], lines_.plan.along.length);
      table_.clear({0, count});
      std::int64_t set = 0;
      for_each_tile(lanes, {bounds[0], bounds[count]}, 0, [&](Range tile) {
        while (bounds[set + 1] <= tile.begin) ++set;
        std::int64_t met = 0;
        for (cuts[0] = 0; cuts[met] < tile.size(); ++met)
          cuts[met + 1] = std::min(bounds[set + met + 1], tile.end) - tile.begin;
        lines_.kernels.merge_ranges(table_.from(set), tile_.from(0), cuts, met);
      });
      lines_.write(lanes, {first, first + count}, table_.from(0));
    }
  }

  /// Reduces rolling windows by doubling. At first each entry covers its own position. Each pass
  /// merges it with a later entry, which doubles the positions that it covers, until it covers a
  /// whole window.
  void rolling(const StridedRange& lanes, Range sets) {
    const std::int64_t window = lines_.plan.length;
    for (std::int64_t first = sets.begin; first < sets.end; first += rows_) {
      const std::int64_t count = std::min(rows_, sets.end - first);
      const std::int64_t start = first - lines_.plan.before;
      std::int64_t rows = count + window - 1;
      const Range inside{std::max<std::int64_t>(start, 0),
                         std::min(start + rows, lines_.plan.along.length)};
      lines_.read(lanes, inside, tile_.from(inside.begin - start));
      tile_.clear({0, inside.begin - start});
      tile_.clear({inside.end - start, rows});
      for (std::int64_t span = 1; span < window; span *= 2) {
        if (span == kPitchLanes && window >= kLongWindow) {
          span = window / kPitchLanes * kPitchLanes;
          rows -= span - kPitchLanes;
          slide_folded(rows, span);
        }
        const std::int64_t shift = std::min(span, window - span);
        rows -= shift;
        lines_.kernels.merge(tile_.from(0), tile_.from(shift), rows);
      }
      lines_.write(lanes, {first, first + count}, tile_.from(0));
    }
  }

  /// Reduces Ranges and long rolling windows. It reads a stretch of the line that is at least twice
  /// as long as a window, computes all the windows that lie within it (see Slide), and then reads
  /// the next stretch.
  void sliding(const StridedRange& lanes, Range sets) {
    std::int64_t* starts = integers_.data();
    std::int64_t* stops = starts + rows_;
    Range held{0, 0};
    Range last{0, 0};
    Slide<K> slide{tile_.from(0), tile_.from(0)};
    for (std::int64_t first = sets.begin; first < sets.end; first += rows_) {
      const std::int64_t count = std::min(rows_, sets.end - first);
      read_windows({first, first + count}, last, starts, stops);
      for (std::int64_t done = 0, end = 0; done < count; done = end) {
        if (stops[done] > held.end) {
          const std::int64_t rows = std::max(2 * (stops[done] - starts[done]), 4 * rows_);
          held = {starts[done], std::min(starts[done] + rows, lines_.plan.along.length)};
          slide = {stretch_of(held.size()), tile_.from(0), held.begin, held.begin, held.begin};
          lines_.read(lanes, held, slide.entries);
        }
        end = std::upper_bound(stops + done, stops + count, held.end) - stops;
        lines_.kernels.merge_sliding(table_.from(done), slide, starts + done, stops + done,
                                     end - done);
      }
      lines_.write(lanes, {first, first + count}, table_.from(0));
    }
  }

  /// Merges all the entries at `positions`, and stores the best in the first row of `best`.
  void find_best(const StridedRange& lanes, Range positions, EntryRows<K> best) {
    tile_.clear({0, 1});
    for_each_tile(lanes, positions, 1, [&](Range tile) {
      const std::array<std::int64_t, 2> cuts{0, tile.size()};
      lines_.kernels.merge_ranges(tile_.from(0), tile_.from(1), cuts.data(), 1);
    });
    copy_row(tile_.from(0), best);
  }

  /// Writes the running results for `sets`, which are one part of the line. `earlier` parts come
  /// before it. If there are any, `bests` must hold the best entry of each of them, and then that
  /// of this part. Row 0 of the tile carries the best entry so far from one tile to the next.
  void running(const StridedRange& lanes, Range sets, EntryRows<K> bests, std::int64_t earlier) {
    tile_.clear({0, 1});
    const std::array<std::int64_t, 2> cuts{0, earlier};
    if (earlier > 0) lines_.kernels.merge_ranges(tile_.from(0), bests, cuts.data(), 1);
    if (earlier > 0 && sets.size() > 0 && lacks_records(bests.from(earlier), 1)) {
      lines_.write(lanes, {sets.begin, sets.begin + 1}, tile_.from(0));
      return repeat_result(lanes, {sets.begin + 1, sets.end});
    }
    for_each_tile(lanes, sets, 1, [&](Range tile) {
      if (tile.begin > sets.begin && lacks_records(tile_.from(1), tile.size()))
        return repeat_result(lanes, tile);
      lines_.kernels.accumulate(tile_.from(0), tile.size());
      lines_.write(lanes, tile, tile_.from(1));
      copy_row(tile_.from(tile.size()), tile_.from(0));
    });
  }

  /// Resets the table to one row for each label in `labels`. Then merges each entry at `positions`
  /// into the row of its label.
  void gather_labels(const StridedRange& lanes, Range labels, Range positions) {
    table_.clear({0, labels.size()});
    bool has_higher = false;
    for_each_tile(lanes, positions, 0, [&](Range tile) {
      has_higher |= lines_.kernels.scatter(table_.from(0), labels.size(), tile_.from(0),
                                           labels_from(labels.begin, tile), tile.size());
    });
    if (has_higher && lines_.plan.checks_labels)
      core::refuse_labels_from(lines_.plan.set_count, lines_.plan.list);
  }

  void absorb_labels(const SetWorker& other, Range labels) {
    lines_.kernels.merge(table_.from(0), other.table_.from(0), labels.size());
  }

  void write_labels(const StridedRange& lanes, Range labels) {
    lines_.write(lanes, labels, table_.from(0));
  }

 private:
  static void copy_row(EntryRows<K> from, EntryRows<K> to) {
    std::copy_n(from.keys, from.pitch, to.keys);
    std::copy_n(from.priorities, from.pitch, to.priorities);
  }

  /// For windows of at least this length, sliding takes fewer passes than the doublings that it
  /// replaces.
  static constexpr std::int64_t kLongWindow = 256;

  /// Replaces the later doublings for a long window. On entry each of the tile's entries covers
  /// kPitchLanes positions, and on return the first `count` cover `span`. The single line is viewed
  /// as a matrix of kPitchLanes columns, so that a window slides down all the columns with whole
  /// vectors.
  void slide_folded(std::int64_t count, std::int64_t span) {
    const auto folded = [](EntryRows<K> line) {
      return EntryRows<K>{line.keys, line.priorities, kPitchLanes};
    };
    Slide<K> slide{folded(tile_.from(0)), folded(table_.from(0))};
    const std::int64_t rows = core::divide_up(count, kPitchLanes);
    const std::int64_t batch = std::ssize(integers_) / 2;
    std::int64_t* starts = integers_.data();
    std::int64_t* stops = starts + batch;
    for (std::int64_t first = 0; first < rows; first += batch) {
      const std::int64_t own = std::min(batch, rows - first);
      std::iota(starts, starts + own, first);
      std::iota(stops, stops + own, first + span / kPitchLanes);
      lines_.kernels.merge_sliding(slide.entries.from(first), slide, starts, stops, own);
    }
  }

  /// Gives the labels at `positions` as int64, with `first` subtracted. It points into the caller's
  /// list where no conversion is needed.
  const std::int64_t* labels_from(std::int64_t first, Range positions) {
    const core::IntegerList& list = lines_.plan.list;
    if (first == 0 && list.dtype == DType::int64 && list.stride == 8 &&
        reinterpret_cast<std::uintptr_t>(list.data) % 8 == 0)
      return reinterpret_cast<const std::int64_t*>(list.data) + positions.begin;
    list.read(positions.begin, positions.size(), integers_.data());
    for (std::int64_t i = 0; first != 0 && i < positions.size(); ++i)
      integers_[i] = std::max<std::int64_t>(integers_[i], 0) - first;
    return integers_.data();
  }

  /// Writes the bounds of the windows `sets` to `starts` and `stops`, and updates `last` to the
  /// final one. The bounds are clipped to the line and forced never to decrease, since another
  /// thread may have changed the caller's lists after they were checked.
  void read_windows(Range sets, Range& last, std::int64_t* starts, std::int64_t* stops) const {
    const core::SetPlan& plan = lines_.plan;
    const bool is_listed = plan.form == core::SetForm::ranges;
    if (is_listed) plan.list.read(sets.begin, sets.size(), starts);
    if (is_listed) plan.stops.read(sets.begin, sets.size(), stops);
    const std::int64_t length = plan.along.length;
    const std::int64_t window = plan.length;
    Range own = last;
    for (std::int64_t i = 0, start = sets.begin - plan.before; i < sets.size(); ++i, ++start) {
      own.begin = std::max(own.begin, std::min(is_listed ? starts[i] : start, length));
      const std::int64_t stop = std::min(is_listed ? stops[i] : start + window, length);
      own.end = std::max({own.end, own.begin, stop});
      starts[i] = own.begin;
      stops[i] = own.end;
    }
    last = own;
  }

  EntryRows<K> stretch_of(std::int64_t rows) {
    if (!stretch_ || rows > stretch_rows_) {
      stretch_rows_ = std::min(rows + rows / 2, lines_.plan.along.length);
      stretch_.emplace(lines_.plan, stretch_rows_, tile_.from(0).pitch);
    }
    return stretch_->from(0);
  }

  /// Writes the result that precedes `sets` again for each of them.
  void repeat_result(const StridedRange& lanes, Range sets) const {
    const core::Offsets& step = lines_.plan.set_step;
    // A long range is written in pieces, because the kernel prefetches for all that it is given.
    for (std::int64_t first = sets.begin; first < sets.end; first += rows_) {
      const core::Loop results{std::min(rows_, sets.end - first), step};
      lines_.kernels.repeat(lines_.plan, {lanes.first.moved(step, first), results});
    }
  }

  /// Tells whether none of `count` later entries is a record, which is an entry that beats the best
  /// so far. That best is in row 0 of the tile. The answer is always no for a group of several
  /// lines.
  bool lacks_records(EntryRows<K> later, std::int64_t count) const {
    const EntryRows<K> best = tile_.from(0);
    if (best.pitch != 1) return false;
    const K next = lines_.kernels.highest(later.keys, count);
    const bool wins_ties = !needs_priorities(lines_.plan) ||
                           (lines_.plan.ties == Ties::first && best.priorities[0] != 0);
    return next < best.keys[0] || (next == best.keys[0] && wins_ties);
  }

  /// Reads `positions` one tile at a time into tile_, starting at its row `row`. After each, it
  /// calls use() with the positions that were read.
  template <typename Use>
  void for_each_tile(const StridedRange& lanes, Range positions, std::int64_t row, const Use& use) {
    for (std::int64_t first = positions.begin; first < positions.end; first += rows_) {
      const Range tile{first, std::min(first + rows_, positions.end)};
      lines_.read(lanes, tile, tile_.from(row));
      use(tile);
    }
  }

  Lines<K, ReadKey> lines_;
  std::int64_t rows_;
  EntryTable<K> tile_;
  EntryTable<K> table_;
  std::vector<std::int64_t> integers_;
  std::optional<EntryTable<K>> stretch_;
  std::int64_t stretch_rows_ = 0;
};

}  // namespace argpeak::cpu
