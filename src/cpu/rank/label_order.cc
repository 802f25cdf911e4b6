// Sorts the positions or the elements of a line by their labels, with a counting sort that threads
// share.
//
// Each thread takes one part of the line, and counts its labels. The counts tell each thread where
// its entries go within each group. It then reads its labels again, and writes the entries there.
#include "cpu/rank/label_order.h"

#include <algorithm>
#include <array>
#include <cassert>

#include "cpu/simd/scratch.h"
#include "cpu/threads/threads.h"

namespace argpeak::cpu {
namespace {

/// Calls visit(label, position) for each position of `part` that is in a group. With
/// `skips_hidden`, it leaves out those that the `where` mask hides.
template <typename Visit>
void for_each_labelled(const core::CutPlan& plan, Range part, bool skips_hidden, Visit visit) {
  constexpr std::int64_t kBatch = 512;
  std::array<std::int64_t, kBatch> labels;
  const std::int64_t group_count = plan.set_count;
  for (std::int64_t first = part.begin; first < part.end; first += kBatch) {
    const std::int64_t count = std::min(kBatch, part.end - first);
    plan.list.read(first, count, labels.data());
    for (std::int64_t i = 0; skips_hidden && i < count; ++i) {
      const std::int64_t at = plan.origin.mask + (first + i) * plan.elements[0].step.mask;
      labels[i] = plan.mask.allows(at) ? labels[i] : -1;
    }
    for (std::int64_t i = 0; i < count; ++i) {
      if (labels[i] >= 0 && labels[i] < group_count) visit(labels[i], first + i);
    }
  }
}

int part_count(std::int64_t length, std::int64_t group_count) {
  // Sorting one position takes about as long as reading this many bytes.
  constexpr double kBytesPerPosition = 32;
  // One thread adds up the counters of all the parts. That takes little of the time only while a
  // part has several positions for each of its counters.
  constexpr std::int64_t kPositionsForEachCounter = 8;
  const int most = worker_count(kBytesPerPosition * static_cast<double>(length));
  const std::int64_t worthwhile = length / (group_count + 1) / kPositionsForEachCounter;
  return static_cast<int>(std::clamp<std::int64_t>(worthwhile, 1, most));
}

/// Sorts the entries that entry_at(position) gives.
template <typename EntryAt>
SortedByLabel sort_by_label(const core::CutPlan& plan, bool skips_hidden, EntryAt entry_at) {
  using Entry = decltype(entry_at(0));
  const std::int64_t length = plan.list.size;
  const std::int64_t groups = plan.set_count;
  SortedByLabel sorted{system::allocate_block(static_cast<std::size_t>(length) * sizeof(Entry)),
                       std::vector<std::int64_t>(groups + 1)};
  auto* const entries = static_cast<Entry*>(sorted.entries.get());
  const int parts = part_count(length, groups);
  Arena memory;
  std::vector<std::int64_t*> counters(parts);
  for (std::int64_t*& own : counters) own = memory.aligned_list<std::int64_t>(groups).data();

  // Another thread of the application may change the labels between the two passes. The result is
  // then wrong, but must stay safe to use. So every entry starts as 0, which is a valid position,
  // and the second pass never writes past the end.
  for_each_share(parts, length, [&](int part, Range share) {
    std::fill(entries + share.begin, entries + share.end, 0);
    std::fill_n(counters[part], groups, 0);
    const auto count = [counts = counters[part]](std::int64_t label, std::int64_t) {
      ++counts[label];
    };
    for_each_labelled(plan, share, skips_hidden, count);
  });
  // Each count is replaced by the place of that part's first entry in that group.
  std::int64_t total = 0;
  for (std::int64_t group = 0; group < groups; ++group) {
    for (std::int64_t* own : counters) {
      const std::int64_t count = own[group];
      own[group] = total;
      total += count;
    }
    sorted.starts[group + 1] = total;
  }
  for_each_share(parts, length, [&](int part, Range share) {
    const auto place = [=, next = counters[part]](std::int64_t label, std::int64_t position) {
      const std::int64_t to = next[label]++;
      if (to >= length) return;
      entries[to] = entry_at(position);
      // The processor's own prefetcher cannot follow so many groups.
      __builtin_prefetch(entries + std::min(to + kCacheLine / std::int64_t{sizeof(Entry)}, length),
                         1);
    };
    for_each_labelled(plan, share, skips_hidden, place);
  });
  return sorted;
}

}  // namespace

SortedByLabel positions_by_label(const core::CutPlan& plan) {
  return sort_by_label(plan, false, [](std::int64_t position) { return position; });
}

SortedByLabel elements_by_label(const core::CutPlan& plan) {
  assert(plan.lines.empty());
  return core::with_width(plan.input.width, [&](auto zero) {
    const auto element_at = [line = plan.input.data() + plan.origin.input,
                             step = plan.elements[0].step.input](std::int64_t position) {
      return core::load<decltype(zero)>(line + position * step);
    };
    return sort_by_label(plan, plan.mask.handle != nullptr, element_at);
  });
}

}  // namespace argpeak::cpu
