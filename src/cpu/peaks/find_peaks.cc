// Shares a search's tiles among threads, and puts their peaks together.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>
#include <utility>
#include <vector>

#include "core/odometer.h"
#include "cpu/peaks/peak_tiles.h"
#include "cpu/peaks/peaks.h"
#include "cpu/peaks/tiling.h"
#include "cpu/peaks/writer.h"
#include "cpu/scratch.h"
#include "cpu/threads.h"

namespace argpeak::cpu {
namespace {

/// Lists of peaks: each best first, unless the plan sorts late.
template <typename K>
struct Findings {
  struct List {
    /// These rise with the groups' C order.
    std::pair<std::int64_t, std::int64_t> batch_and_channel;
    Entries<K> entries;
  };

  void keep(std::int64_t batch, std::int64_t channel, const Entries<K>& entries) {
    if (entries.count == 0) return;
    const Entries<K> copy = new_entries(entries.count);
    std::copy_n(entries.keys, entries.count, copy.keys);
    std::copy_n(entries.ordinals, entries.count, copy.ordinals);
    lists.push_back({{batch, channel}, copy});
  }

  Entries<K> new_entries(std::int64_t count) {
    return {memory.list<K>(count).data(), memory.list<std::int64_t>(count).data(), count};
  }

  std::vector<List> lists;
  Arena memory;
};

template <typename K>
void search_share(const core::PeakPlan& plan, const TiledPlan& tiled, Target target, Range share,
                  Findings<K>& findings) {
  PeakTiles<K> tiles(plan, tiled.plane, target);
  std::vector<Shortlist<K>> lists;
  // A list that is trimmed early raises its floor early, and that saves more than it costs.
  for (std::int64_t i = tiled.has_list_for_each ? tiled.plane[kChannels].tile : 1; i > 0; --i)
    lists.emplace_back(target, plan.k, false, 4).reserve(256, 1);
  core::Odometer unit(tiled.units, plan.origin, share.begin);
  for (std::int64_t next = share.begin; next < share.end;) {
    const std::int64_t batch = next / tiled.units_in_batch;
    const std::int64_t end = std::min(share.end, (batch + 1) * tiled.units_in_batch);
    for (Shortlist<K>& list : lists) list.restart(static_cast<K>(plan.least_key));
    for (; next < end; ++next, unit.advance())
      tiles.search(unit.offsets(), tiled.corner_at(unit), lists);
    for (std::int64_t i = 0; i < std::ssize(lists); ++i)
      findings.keep(batch, i, tiled.sorts_late ? lists[i].best() : lists[i].sorted());
  }
}

/// Two sorted lists, which threads can merge as they write them.
template <typename K>
struct Pair {
  /// Calls take(key, ordinal) for these places of the merged list.
  template <typename Take>
  void merge(Range places, const Take& take) const {
    if (b.count == 0) {
      for (std::int64_t i = places.begin; i < places.end; ++i) take(a.keys[i], a.ordinals[i]);
      return;
    }
    Range from_a{std::max<std::int64_t>(places.begin - b.count, 0),
                 std::min(places.begin, a.count)};
    while (from_a.size() > 0) {
      const std::int64_t i = from_a.begin + from_a.size() / 2;
      from_a =
          is_ahead(i, places.begin - i - 1) ? Range{i + 1, from_a.end} : Range{from_a.begin, i};
    }
    for (std::int64_t i = from_a.begin, j = places.begin - i; i + j < places.end;) {
      // Arithmetic, because a branch would be wrong half the time.
      const std::int64_t takes_a = j == b.count || (i < a.count && is_ahead(i, j));
      const Entries<K>& list = *std::array{&b, &a}[takes_a];
      const std::int64_t at = j + ((i - j) & -takes_a);
      take(list.keys[at], list.ordinals[at]);
      i += takes_a;
      j += 1 - takes_a;
    }
  }

  bool is_ahead(std::int64_t i, std::int64_t j) const {
    return (a.keys[i] > b.keys[j]) | ((a.keys[i] == b.keys[j]) & (a.ordinals[i] < b.ordinals[j]));
  }

  Entries<K> a;
  Entries<K> b;
};

/// A group's lists: one from each thread that found peaks in it.
template <typename K>
using Group = std::span<typename Findings<K>::List>;

/// Those that have peaks, in C order.
template <typename K>
std::vector<Group<K>> by_group(std::vector<Findings<K>>& found) {
  auto& lists = found[0].lists;
  for (std::size_t worker = 1; worker < found.size(); ++worker)
    lists.insert(lists.end(), found[worker].lists.begin(), found[worker].lists.end());
  const auto precedes = [](const auto& a, const auto& b) {
    return a.batch_and_channel < b.batch_and_channel;
  };
  if (!std::is_sorted(lists.begin(), lists.end(), precedes))
    std::stable_sort(lists.begin(), lists.end(), precedes);
  std::vector<Group<K>> groups;
  for (std::size_t first = 0, end = 0; first < lists.size(); first = end) {
    while (end < lists.size() && !precedes(lists[first], lists[end])) ++end;
    groups.emplace_back(&lists[first], end - first);
  }
  return groups;
}

template <typename K>
std::int64_t count_of(Group<K> group, std::int64_t k) {
  std::int64_t count = 0;
  for (const auto& list : group) count += list.entries.count;
  return std::min(count, k);
}

template <typename K>
Pair<K> first_two(Group<K> group) {
  return {group[0].entries, group.size() > 1 ? group[1].entries : Entries<K>{}};
}

template <typename K>
void merge_into_two(Group<K>& group, std::int64_t k, Findings<K>& owner) {
  for (; group.size() > 2; group = group.first((group.size() + 1) / 2)) {
    for (std::size_t i = 0; i < group.size(); i += 2) {
      const Group<K> two = group.subspan(i, std::min<std::size_t>(group.size() - i, 2));
      const Entries<K> merged = owner.new_entries(count_of<K>(two, k));
      Entries<K> next = merged;
      first_two<K>(two).merge({0, merged.count}, [&](K key, std::int64_t ordinal) {
        *next.keys++ = key;
        *next.ordinals++ = ordinal;
      });
      group[i / 2].entries = merged;
    }
  }
}

template <typename K>
Pair<K> sorted_in(Shortlist<K>& whole, Group<K> group) {
  whole.restart();
  for (const auto& list : group) whole.add(list.entries);
  return {whole.sorted(), {}};
}

template <typename K>
Peaks search(const core::PeakPlan& plan) {
  const int wanted = worker_count(8.0 * static_cast<double>(core::iteration_count(plan.axes)));
  const TiledPlan tiled(plan, wanted);
  const Target target = active_target();
  const std::int64_t units = core::iteration_count(tiled.units);
  const auto workers = static_cast<int>(std::min<std::int64_t>(wanted, units));
  std::vector<Findings<K>> found(workers);
  for_each_share(workers, units, [&](int worker, Range share) {
    search_share(plan, tiled, target, share, found[worker]);
  });

  std::vector<Group<K>> groups = by_group(found);
  std::vector<std::int64_t> starts{0};
  for (Group<K>& group : groups) {
    if (!tiled.sorts_late) merge_into_two(group, plan.k, found[0]);
    starts.push_back(starts.back() + count_of<K>(group, plan.k));
  }
  Peaks results = new_peaks(plan, starts.back());
  const auto write = [&](int, Range rows) {
    // Whole groups, or each thread that shared one would copy and sort all of it.
    const auto next_start = [&](std::int64_t row) {
      return *std::lower_bound(starts.begin(), starts.end(), row);
    };
    if (tiled.sorts_late) rows = {next_start(rows.begin), next_start(rows.end)};
    Shortlist<K> whole(target, plan.k, false);
    with_writer(plan, results, rows.begin, [&](auto writer) {
      auto group = std::upper_bound(starts.begin(), starts.end(), rows.begin) - starts.begin() - 1;
      for (std::int64_t row = rows.begin; row < rows.end; row = starts[++group]) {
        const Pair<K> pair =
            tiled.sorts_late ? sorted_in(whole, groups[group]) : first_two<K>(groups[group]);
        pair.merge({row - starts[group], std::min(rows.end, starts[group + 1]) - starts[group]},
                   [&](K key, std::int64_t ordinal) { writer.write(std::abs(ordinal), key); });
      }
    });
  };
  for_each_share(worker_count(256.0 * static_cast<double>(starts.back())), starts.back(), write);
  return results;
}

}  // namespace

Peaks run(const core::PeakPlan& plan) {
  if (plan.k == 0) return new_peaks(plan, 0);
  return plan.key->width == 8 ? search<std::int64_t>(plan) : search<std::int32_t>(plan);
}

}  // namespace argpeak::cpu
