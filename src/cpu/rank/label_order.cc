// Sorts positions by their labels, with a counting sort that threads share.
//
// Each thread takes one part of the axis, and counts its labels. The counts tell each thread where
// its positions go within each group. It then reads its labels again, and writes the positions
// there.
#include "cpu/rank/label_order.h"

#include <algorithm>
#include <array>

#include "cpu/threads/threads.h"

namespace argpeak::cpu {
namespace {

/// Calls visit(label, position) for each position of `part` that is in a group.
template <typename Visit>
void for_each_labelled(const core::IntegerList& labels, std::int64_t group_count, Range part,
                       Visit visit) {
  constexpr std::int64_t kBatch = 512;
  std::array<std::int64_t, kBatch> batch;
  for (std::int64_t first = part.begin; first < part.end; first += kBatch) {
    const std::int64_t count = std::min(kBatch, part.end - first);
    labels.read(first, count, batch.data());
    for (std::int64_t i = 0; i < count; ++i) {
      if (batch[i] >= 0 && batch[i] < group_count) visit(batch[i], first + i);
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

}  // namespace

LabelOrder::LabelOrder(const core::IntegerList& labels, std::int64_t group_count)
    : starts_(group_count + 1) {
  const int parts = part_count(labels.size, group_count);
  Arena temporary;
  std::vector<std::int64_t*> counters(parts);
  for (std::int64_t*& own : counters)
    own = temporary.aligned_list<std::int64_t>(group_count).data();
  for_each_share(parts, labels.size, [&](int part, Range share) {
    std::int64_t* const counts = counters[part];
    std::fill_n(counts, group_count, 0);
    for_each_labelled(labels, group_count, share,
                      [counts](std::int64_t label, std::int64_t) { ++counts[label]; });
  });

  // Each count is replaced by the place of that part's first position in that group.
  std::int64_t total = 0;
  for (std::int64_t group = 0; group < group_count; ++group) {
    for (std::int64_t* own : counters) {
      const std::int64_t count = own[group];
      own[group] = total;
      total += count;
    }
    starts_[group + 1] = total;
  }

  // Another thread of the application may change the labels before they are read again. The result
  // is then wrong, but must stay safe to use. So every entry starts as the valid position 0, and
  // nothing is written past the last.
  positions_ = memory_.long_list<std::int64_t>(total);
  std::int64_t* const sorted = positions_.data();
  for_each_share(parts, total,
                 [&](int, Range share) { std::fill_n(sorted + share.begin, share.size(), 0); });
  for_each_share(parts, labels.size, [&](int part, Range share) {
    const auto place = [=, next = counters[part]](std::int64_t label, std::int64_t position) {
      constexpr std::int64_t kEntriesInCacheLine = kCacheLine / sizeof(position);
      const std::int64_t to = next[label]++;
      if (to >= total) return;
      sorted[to] = position;
      // The processor's own prefetcher cannot follow so many groups.
      __builtin_prefetch(sorted + std::min(to + kEntriesInCacheLine, total), 1);
    };
    for_each_labelled(labels, group_count, share, place);
  });
}

}  // namespace argpeak::cpu
