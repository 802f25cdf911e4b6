// find_peaks on the CPU. A peak is an element that beats every other element of the window centred
// on it. The call returns the best k peaks of each group. A group is the set of planes (images)
// whose peaks are ranked together, such as one plane, or all the channels of one sample.
//
// The input is cut into blocks called tiles (tiling.h), and each thread searches a consecutive
// range of them (tile_search.h). A thread keeps its best k peaks of each group in a Shortlist.
// Several threads may have worked on one group, so their sorted lists are then merged, and the
// values and coordinates are written out.
//
// A list's entry is a key and an ordinal. A key is an integer made from an element so that the
// better element has the larger key (core/key.h). The ordinal is the element's position in C order,
// negated if the last of equal elements should win, so that the lower ordinal always wins a tie.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <span>
#include <utility>
#include <vector>

#include "core/odometer.h"
#include "cpu/peaks/peaks.h"
#include "cpu/peaks/tile_search.h"
#include "cpu/peaks/tiling.h"
#include "cpu/peaks/writer.h"
#include "cpu/simd/scratch.h"
#include "cpu/threads/threads.h"

namespace argpeak::cpu {
namespace {

std::atomic<std::optional<PeakMethod>> forced;

/// The lists of peaks that one thread has found. Each list is for one group, and is sorted best
/// first.
template <typename K>
struct Findings {
  struct List {
    /// Identifies the list's group. A batch is a range of tiles that feed the same lists
    /// (tiling.h). If a tile holds several channels that are each a group, the second number says
    /// which channel, and otherwise it is 0. Sorting by this pair puts the groups in C order.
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
  TileSearch<K> tiles(plan, tiled.plane, target);
  std::vector<Shortlist<K>> lists;
  // A Shortlist collects spare entries beyond k (its slack), and is then trimmed back to the best
  // k. Each trim raises the key that a peak needs to enter the list, and the search skips all
  // elements below that key. The skipping saves more time than a trim costs, so the slack is kept
  // small.
  constexpr std::int64_t kSlack = 4;
  // A list starts with room for at most this many entries, and grows when needed, because k may be
  // far larger than the number of peaks.
  constexpr std::int64_t kFirstCapacity = 256;
  for (std::int64_t i = tiled.has_list_for_each ? tiled.plane[kChannels].tile : 1; i > 0; --i)
    lists.emplace_back(target, plan.k, false, kSlack).reserve(kFirstCapacity, 1);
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

/// The lists of one group. There is one from each thread that found peaks in the group.
template <typename K>
using Group = std::span<typename Findings<K>::List>;

/// Gathers all the threads' lists, and returns the groups that have any peaks, in C order.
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

/// Merges two sorted lists, and keeps the best k entries. The result lies in `owner`'s memory.
template <typename K>
Entries<K> merged(const Entries<K>& a, const Entries<K>& b, std::int64_t k, Findings<K>& owner) {
  const Entries<K> both = owner.new_entries(std::min(a.count + b.count, k));
  for (std::int64_t i = 0, j = 0; i + j < both.count;) {
    // The next entry is chosen by arithmetic, because a branch would be mispredicted half the time.
    const std::int64_t takes_a =
        j == b.count ||
        (i < a.count &&
         (a.keys[i] > b.keys[j]) | ((a.keys[i] == b.keys[j]) & (a.ordinals[i] < b.ordinals[j])));
    const Entries<K>& list = *std::array{&b, &a}[takes_a];
    // `at` is i if `takes_a` is 1, and j if it is 0, because -takes_a is all ones or all zeros.
    const std::int64_t at = j + ((i - j) & -takes_a);
    both.keys[i + j] = list.keys[at];
    both.ordinals[i + j] = list.ordinals[at];
    i += takes_a;
    j += 1 - takes_a;
  }
  return both;
}

template <typename K>
Entries<K> merged(Group<K> group, std::int64_t k, Findings<K>& owner) {
  if (group.size() == 1) return group[0].entries;
  const std::size_t half = group.size() / 2;
  return merged(merged<K>(group.first(half), k, owner), merged<K>(group.subspan(half), k, owner), k,
                owner);
}

template <typename K>
Peaks search(const core::PeakPlan& plan) {
  // worker_count() measures work in bytes read from memory. Searching one element, and writing out
  // one peak, take about as long as reading these numbers of bytes.
  constexpr double kBytesPerElement = 8;
  constexpr double kBytesPerPeak = 256;
  const int wanted =
      worker_count(kBytesPerElement * static_cast<double>(core::iteration_count(plan.axes)));
  const TiledPlan tiled(plan, wanted);
  const Target target = active_target();
  const std::int64_t units = core::iteration_count(tiled.units);
  const auto workers = static_cast<int>(std::min<std::int64_t>(wanted, units));
  std::vector<Findings<K>> found(workers);
  for_each_share(workers, units, [&](int worker, Range share) {
    search_share(plan, tiled, target, share, found[worker]);
  });

  std::vector<Entries<K>> groups;
  std::vector<std::int64_t> starts{0};
  for (const Group<K> group : by_group(found)) {
    groups.push_back(merged<K>(group, plan.k, found[0]));
    starts.push_back(starts.back() + groups.back().count);
  }
  Peaks results = new_peaks(plan, starts.back());
  const auto write = [&](int, Range rows) {
    with_writer(plan, results, rows.begin, [&](auto writer) {
      auto group = std::upper_bound(starts.begin(), starts.end(), rows.begin) - starts.begin() - 1;
      for (std::int64_t row = rows.begin; row < rows.end; ++row) {
        if (row == starts[group + 1]) ++group;
        const std::int64_t i = row - starts[group];
        writer.write(std::abs(groups[group].ordinals[i]), groups[group].keys[i]);
      }
    });
  };
  for_each_share(worker_count(kBytesPerPeak * static_cast<double>(starts.back())), starts.back(),
                 write);
  return results;
}

}  // namespace

PeakMethod choose_peak_method(std::int64_t candidates, std::int64_t keys) {
  // The sparse method compares each key only with its immediate neighbours, and must then check
  // every surviving candidate's whole window in the input. The dense method does more work for each
  // key, but leaves fewer candidates. One check costs about as much as the dense method spends on
  // this many keys.
  constexpr std::int64_t kKeysForACheck = 256;
  const bool are_many = candidates * kKeysForACheck > keys;
  return forced.load().value_or(are_many ? PeakMethod::dense : PeakMethod::sparse);
}

void force_peak_method(std::optional<PeakMethod> method) { forced = method; }

Peaks run(const core::PeakPlan& plan) {
  if (plan.k == 0) return new_peaks(plan, 0);
  return plan.key->width == 8 ? search<std::int64_t>(plan) : search<std::int32_t>(plan);
}

}  // namespace argpeak::cpu
