// Shares the sets of Offsets, Ranges, Labels, Rolling and Running among threads. Each thread does
// its share with a SetWorker (set_worker.h).
//
// A set is the elements that give one result, and a "line" is all the elements along the axis.
// Neighbouring lines are processed together as a "group", with one line in each vector lane. If
// there are too few groups for the threads, each line is divided into "parts" too.
#include <deque>
#include <vector>

#include "cpu/sets/set_worker.h"
#include "cpu/sets/sets.h"
#include "cpu/threads/threads.h"

namespace argpeak::cpu {
namespace {

using core::SetForm;
using core::SetPlan;

/// The most lines in a group. That is enough for a strided axis to be read in long contiguous runs.
constexpr std::int64_t kMostLanes = 256;

/// Threads share each line if whole groups of lines are too few to be shared out evenly.
std::int64_t parts_for_each_line(std::int64_t groups_of_lines, int workers) {
  constexpr std::int64_t kGroupsForEachWorker = 4;
  return groups_of_lines < kGroupsForEachWorker * workers ? workers : 1;
}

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
/// its part, starting from the best of all the parts before it. A part whose own best does not beat
/// that is not read again, since all its results are the same.
template <typename Worker>
void run_running(const SetPlan& plan, int workers) {
  const LineGroups groups(plan, kMostLanes);
  std::int64_t parts = parts_for_each_line(groups.count(), workers);
  // Most series seldom set a new record. With many small parts, few of each thread's have one.
  constexpr std::int64_t kPartsForEachWorker = 16;
  if (parts > 1 && groups.pitch() == 1) parts *= kPartsForEachWorker;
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
      worker.find_best(lanes, sets, rows.from(part));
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
