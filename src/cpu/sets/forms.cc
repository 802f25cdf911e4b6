// Reduces the sets that Offsets, Ranges, Labels, Rolling and Running describe along one axis.
//
// A "line" is the elements along that axis. Each element is read as an "entry": its key, and a
// priority that settles ties (merge_kernels.h). Merging two entries keeps the better one. Entries
// are read one "tile" at a time, which is as many positions as fit a near cache. A tile has a row
// for each position. A row has one entry, or one "lane" for each line of a group that is processed
// together (lines.h); `pitch` is the length of a row.
#include <deque>
#include <numeric>
#include <optional>

#include "cpu/sets/lines.h"
#include "cpu/sets/sets.h"
#include "cpu/threads/threads.h"

namespace argpeak::cpu {
namespace {

using core::SetForm;
using core::SetPlan;

/// The most lines in a group. That is enough for a strided axis to be read in long contiguous runs.
constexpr std::int64_t kMostLanes = 256;

/// Tells whether rolling windows are computed by doubling (SetWorker::rolling) rather than by
/// sliding. Doubling takes a pass for each bit of the window's length, but unlike sliding it fills
/// whole vectors even for a single line.
bool doubles(const SetPlan& plan, std::int64_t pitch) {
  // Such a window takes at most three doublings, and sliding takes about three passes too.
  constexpr std::int64_t kShortWindow = 8;
  return plan.form == SetForm::rolling && (pitch == 1 || plan.length <= kShortWindow);
}

/// Threads share each line if whole groups of lines are too few to be shared out evenly.
std::int64_t parts_for_each_line(std::int64_t groups_of_lines, int workers) {
  constexpr std::int64_t kGroupsForEachWorker = 4;
  return groups_of_lines < kGroupsForEachWorker * workers ? workers : 1;
}

std::int64_t rows_in_tile(const SetPlan& plan, std::int64_t pitch) {
  if (doubles(plan, pitch))
    return std::min(std::max(kTileEntries / pitch, 2 * plan.length), plan.along.length + 1);
  // Running and Labels do little but move memory. With small tiles, the next tile is prefetched
  // while this one is processed.
  const bool streams = plan.form == SetForm::running || plan.form == SetForm::labels;
  return std::max<std::int64_t>((streams && pitch == 1 ? 256 : kTileEntries) / pitch, 8);
}

template <typename K, typename ReadKey>
class SetWorker {
 public:
  using Key = K;

  SetWorker(const SetPlan& plan, std::int64_t pitch, std::int64_t table_rows)
      : lines_(plan, active_target()),
        rows_(rows_in_tile(plan, pitch)),
        tile_(plan, rows_ + (doubles(plan, pitch) ? plan.length : 0) + 1, pitch),
        table_(plan, plan.form == SetForm::labels ? table_rows : std::min(rows_, kTileEntries),
               pitch),
        integers_(2 * std::min(rows_, kTileEntries) + 2) {
    if (plan.form == SetForm::rolling && !doubles(plan, pitch))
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

  /// Writes the running results for `sets`. If the line is split among threads, the first `earlier`
  /// rows of `bests` hold the best entry of each preceding part. Row 0 of the tile carries the best
  /// entry so far from one tile to the next.
  void running(const StridedRange& lanes, Range sets, EntryRows<K> bests, std::int64_t earlier) {
    tile_.clear({0, 1});
    const std::array<std::int64_t, 2> cuts{0, earlier};
    if (earlier > 0) lines_.kernels.merge_ranges(tile_.from(0), bests, cuts.data(), 1);
    for_each_tile(lanes, sets, 1, [&](Range tile) {
      if (tile.begin > sets.begin && lacks_records(tile.size())) {
        const core::Offsets& step = lines_.plan.set_step;
        return lines_.kernels.repeat(lines_.plan,
                                     {lanes.first.moved(step, tile.begin), {tile.size(), step}});
      }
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
    const SetPlan& plan = lines_.plan;
    const bool is_listed = plan.form == SetForm::ranges;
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

  /// Tells whether none of the tile's next `rows` entries displaces the best so far, which is in
  /// row 0. The previous result can then just be repeated. It always says no for a group of several
  /// lines.
  bool lacks_records(std::int64_t rows) const {
    const EntryRows<K> best = tile_.from(0);
    if (best.pitch != 1) return false;
    const K next = lines_.kernels.highest(best.keys + 1, rows);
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

std::int64_t typical_window(const SetPlan& plan) {
  Range window{0, plan.length};
  if (plan.form == SetForm::ranges) {
    plan.list.read(plan.set_count / 2, 1, &window.begin);
    plan.stops.read(plan.set_count / 2, 1, &window.end);
  }
  return window.begin >= 0 && window.end > window.begin ? window.size() : 1;
}

/// Creates all the workers, with their memory, before any of them writes. So running out of memory
/// leaves the outputs untouched.
template <typename Worker>
std::deque<Worker> make_team(const SetPlan& plan, int size, std::int64_t pitch,
                             std::int64_t table_rows) {
  std::deque<Worker> team;
  for (int i = 0; i < size; ++i) team.emplace_back(plan, pitch, table_rows);
  return team;
}

/// Where threads share a line, each first finds the best of its own part. Each then runs through
/// its part, starting from the best of all the parts before it.
template <typename Worker>
void run_running(const SetPlan& plan, int workers) {
  const LineGroups groups(plan, kMostLanes);
  const std::int64_t parts = parts_for_each_line(groups.count(), workers);
  const std::int64_t items = groups.count() * parts;
  std::deque<Worker> team = make_team<Worker>(plan, workers, groups.pitch(), 0);
  const EntryTable<typename Worker::Key> bests(plan, parts > 1 ? items : 0, groups.pitch());
  const auto for_each_part = [&](const auto& visit) {
    for_each_share(workers, items, [&](int number, Range share) {
      for (std::int64_t item = share.begin; item < share.end; ++item) {
        const std::int64_t group = item % groups.count();
        const std::int64_t part = item / groups.count();
        visit(team[number], groups.at(group), share_of(plan.set_count, parts, part),
              bests.from(parts > 1 ? group * parts : 0), part);
      }
    });
  };
  if (parts > 1) {
    for_each_part([&](Worker& worker, const StridedRange& lanes, Range sets, auto rows, auto part) {
      if (part + 1 < parts) worker.find_best(lanes, sets, rows.from(part));
    });
  }
  for_each_part([](Worker& worker, const StridedRange& lanes, Range sets, auto rows, auto part) {
    worker.running(lanes, sets, rows, part);
  });
}

template <typename Worker>
void run_in_order(const SetPlan& plan, int workers) {
  // Limit the lanes so that the stretch that is held, two windows for each lane, stays in a cache.
  constexpr std::int64_t kWindowEntries = 1 << 19;
  const LineGroups groups(plan, std::min(kMostLanes, kWindowEntries / typical_window(plan)));
  const std::int64_t parts = parts_for_each_line(groups.count(), workers);
  std::vector<std::int64_t> firsts{0};
  for (std::int64_t part = 1; part <= parts; ++part)
    firsts.push_back(std::max(firsts.back(), first_set_of(plan, parts, part)));
  const auto form = plan.form == SetForm::offsets   ? &Worker::offsets
                    : doubles(plan, groups.pitch()) ? &Worker::rolling
                                                    : &Worker::sliding;
  std::deque<Worker> team = make_team<Worker>(plan, workers, groups.pitch(), 0);
  for_each_share(workers, groups.count() * parts, [&](int number, Range share) {
    Worker& worker = team[number];
    for (std::int64_t item = share.begin; item < share.end; ++item) {
      const std::int64_t part = item / groups.count();
      (worker.*form)(groups.at(item % groups.count()), {firsts[part], firsts[part + 1]});
    }
  });
}

/// Reduces the sets of Labels, in a table with a row for each label. If there are enough groups of
/// lines, each thread takes whole groups. Otherwise each takes a part of the positions and fills
/// its own table, and the tables are merged.
template <typename Worker>
void run_labels(const SetPlan& plan, int workers) {
  // With more labels than positions, the labels are handled in several passes, so that the table is
  // never much larger than the lines that it serves.
  const std::int64_t table_rows =
      std::min(plan.set_count, std::max<std::int64_t>(plan.along.length, 4096));
  const std::int64_t lines = core::iteration_count(plan.lines);
  constexpr std::int64_t kTableEntries = std::int64_t{1} << 21;
  // A group has at least 128 lanes where it can, because narrower groups would read memory in short
  // runs. If that leaves too few groups, threads split the positions instead.
  const std::int64_t lanes_each = std::max<std::int64_t>(core::divide_up(lines, workers), 128);
  // A group's rows are padded to kPitchLanes lanes. With few lines and a large table, clearing and
  // merging that padding would be most of the work, so the lines are taken one at a time.
  const bool goes_alone =
      lines < kPitchLanes && table_rows > std::max<std::int64_t>(plan.along.length / 8, 4096);
  const LineGroups groups(
      plan, goes_alone ? 1 : std::min({kMostLanes, kTableEntries / table_rows, lanes_each}));
  const auto for_each_pass = [&](const auto& run) {
    for (std::int64_t first = 0; first < plan.set_count; first += table_rows)
      run(Range{first, std::min(first + table_rows, plan.set_count)});
  };
  const auto parts =
      static_cast<int>(std::min<std::int64_t>(workers, plan.along.length / table_rows / 2));
  if (groups.count() >= parts) {
    workers = static_cast<int>(std::min<std::int64_t>(workers, groups.count()));
    std::deque<Worker> team = make_team<Worker>(plan, workers, groups.pitch(), table_rows);
    return for_each_share(workers, groups.count(), [&](int number, Range share) {
      Worker& worker = team[number];
      for (std::int64_t group = share.begin; group < share.end; ++group) {
        for_each_pass([&](Range labels) {
          worker.gather_labels(groups.at(group), labels, {0, plan.along.length});
          worker.write_labels(groups.at(group), labels);
        });
      }
    });
  }
  std::deque<Worker> team = make_team<Worker>(plan, parts, groups.pitch(), table_rows);
  const Range labels{0, plan.set_count};
  for (std::int64_t group = 0; group < groups.count(); ++group) {
    const StridedRange lanes = groups.at(group);
    for_each_share(parts, plan.along.length,
                   [&](int part, Range share) { team[part].gather_labels(lanes, labels, share); });
    for (int part = 1; part < parts; ++part) team[0].absorb_labels(team[part], labels);
    team[0].write_labels(lanes, labels);
  }
}

template <typename Worker>
void run_as(const SetPlan& plan) {
  // Processing one entry takes about as long as reading this many bytes.
  constexpr double kEntryBytes = 16;
  const int workers =
      worker_count(kEntryBytes * static_cast<double>(core::iteration_count(plan.lines)) *
                   static_cast<double>(std::max(plan.along.length, plan.set_count)));
  if (plan.form == SetForm::running) return run_running<Worker>(plan, workers);
  plan.form == SetForm::labels ? run_labels<Worker>(plan, workers)
                               : run_in_order<Worker>(plan, workers);
}

SetPlan one_side(const SetPlan& both, std::size_t side) {
  SetPlan plan = both;
  plan.returns = core::has_indices(both.returns) ? core::Returns::indices : core::Returns::values;
  plan.key = side == 0 ? both.key : both.opposite_key;
  plan.opposite_key = nullptr;
  plan.outputs = {both.outputs[side], {}};
  const auto keep_side = [side](core::Offsets& offsets) {
    offsets.output = {offsets.output[side], 0};
  };
  keep_side(plan.set_step);
  keep_side(plan.origin);
  for (core::Loop& line : plan.lines) keep_side(line.step);
  return plan;
}

}  // namespace

std::int64_t first_set_of(const SetPlan& plan, std::int64_t parts, std::int64_t part) {
  if (part == 0 || part == parts) return part == 0 ? 0 : plan.set_count;
  if (plan.form != SetForm::offsets) return share_of(plan.set_count, parts, part).begin;
  const std::int64_t position = share_of(plan.along.length, parts, part).begin;
  Range sets{0, plan.set_count};
  while (sets.size() > 0) {
    const std::int64_t middle = sets.begin + sets.size() / 2;
    std::int64_t bound = 0;
    plan.list.read(middle, 1, &bound);
    sets = bound < position ? Range{middle + 1, sets.end} : Range{sets.begin, middle};
  }
  return sets.begin;
}

void run(const SetPlan& plan) {
  if (suits_reductions(plan)) return run_as_reductions(plan);
  if (plan.opposite_key != nullptr) {
    run(one_side(plan, 0));
    return run(one_side(plan, 1));
  }
  if (plan.key->width == 8) return run_as<SetWorker<std::int64_t, std::int64_t>>(plan);
  if (plan.along.length > std::int64_t{1} << 30)
    return run_as<SetWorker<std::int64_t, std::int32_t>>(plan);
  run_as<SetWorker<std::int32_t, std::int32_t>>(plan);
}

}  // namespace argpeak::cpu
