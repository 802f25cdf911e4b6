// Shares a search's tiles among threads, and puts their peaks together.
#include <algorithm>
#include <array>
#include <cstdlib>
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

/// Lists of peaks, each best first.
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
    for (std::int64_t i = 0; i < std::ssize(lists); ++i) findings.keep(batch, i, lists[i].sorted());
  }
}

/// A group's peaks, which lie in two lists: threads merge those as they write them.
template <typename K>
struct Group {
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

  std::int64_t count(std::int64_t k) const { return std::min(a.count + b.count, k); }

  Entries<K> a;
  Entries<K> b;
};

/// Those that have peaks, in C order. Any number of threads may have searched one.
template <typename K>
std::vector<Group<K>> by_group(std::vector<Findings<K>>& found, std::int64_t k) {
  auto& lists = found[0].lists;
  for (std::size_t worker = 1; worker < found.size(); ++worker)
    lists.insert(lists.end(), found[worker].lists.begin(), found[worker].lists.end());
  const auto precedes = [](const auto& a, const auto& b) {
    return a.batch_and_channel < b.batch_and_channel;
  };
  if (!std::is_sorted(lists.begin(), lists.end(), precedes))
    std::sort(lists.begin(), lists.end(), precedes);
  std::vector<Group<K>> groups;
  for (std::size_t first = 0, end = 0; first < lists.size(); first = end) {
    while (end < lists.size() && !precedes(lists[first], lists[end])) ++end;
    std::size_t step = 1;
    for (; first + 2 * step < end; step *= 2) {
      for (std::size_t i = first; i + step < end; i += 2 * step) {
        const Group<K> pair{lists[i].entries, lists[i + step].entries};
        Entries<K> next = lists[i].entries = found[0].new_entries(pair.count(k));
        pair.merge({0, pair.count(k)}, [&](K key, std::int64_t ordinal) {
          *next.keys++ = key;
          *next.ordinals++ = ordinal;
        });
      }
    }
    groups.push_back(
        {lists[first].entries, first + step < end ? lists[first + step].entries : Entries<K>{}});
  }
  return groups;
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

  const std::vector<Group<K>> groups = by_group(found, plan.k);
  std::vector<std::int64_t> starts{0};
  for (const Group<K>& group : groups) starts.push_back(starts.back() + group.count(plan.k));
  Peaks results = new_peaks(plan, starts.back());
  const auto write = [&](int, Range rows) {
    with_writer(plan, results, rows.begin, [&](auto writer) {
      auto group = std::upper_bound(starts.begin(), starts.end(), rows.begin) - starts.begin() - 1;
      for (std::int64_t row = rows.begin; row < rows.end; row = starts[++group]) {
        groups[group].merge(
            {row - starts[group], std::min(rows.end, starts[group + 1]) - starts[group]},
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
