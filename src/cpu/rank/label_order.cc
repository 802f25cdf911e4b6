// Sorts positions by their labels, with a counting sort that threads share.
//
// Each thread takes one part of the axis, and counts its labels. The counts tell each thread where
// its positions go within each label's range. It then reads its labels again, and writes them
// there.
#include "cpu/rank/label_order.h"

#include <algorithm>
#include <array>

#include "cpu/threads/threads.h"

namespace argpeak::cpu {
namespace {

/// Calls visit(label, position) for each position of `part` whose label is one of the groups'.
template <typename Visit>
void for_each_labelled(const core::IntegerList& labels, std::int64_t label_count, Range part,
                       Visit visit) {
  constexpr std::int64_t kBatch = 512;
  std::array<std::int64_t, kBatch> batch;
  for (std::int64_t first = part.begin; first < part.end; first += kBatch) {
    const std::int64_t count = std::min(kBatch, part.end - first);
    labels.read(first, count, batch.data());
    for (std::int64_t i = 0; i < count; ++i) {
      if (batch[i] >= 0 && batch[i] < label_count) visit(batch[i], first + i);
    }
  }
}

int part_count(std::int64_t length, std::int64_t label_count) {
  // Sorting one position takes about as long as reading this many bytes.
  constexpr double kBytesPerPosition = 32;
  // One thread adds up the counters of all the parts. That takes little of the time only while a
  // part has several positions for each of its counters.
  constexpr std::int64_t kPositionsForEachCounter = 8;
  const int most = worker_count(kBytesPerPosition * static_cast<double>(length));
  const std::int64_t worthwhile = length / (label_count + 1) / kPositionsForEachCounter;
  return static_cast<int>(std::clamp<std::int64_t>(worthwhile, 1, most));
}

}  // namespace

LabelOrder::LabelOrder(const core::IntegerList& labels, std::int64_t label_count)
    : positions_(memory_.long_list<std::int64_t>(labels.size).data()), starts_(label_count + 1) {
  const std::int64_t length = labels.size;
  const int parts = part_count(length, label_count);
  Arena temporary;
  std::vector<std::int64_t*> counters(parts);
  for (std::int64_t*& own : counters)
    own = temporary.aligned_list<std::int64_t>(label_count).data();

  // Another thread of the application may change the labels between the two passes. The result is
  // then wrong, but must stay safe to use. So every entry starts as the valid position 0, and the
  // second pass never writes past the end.
  for_each_share(parts, length, [&](int part, Range share) {
    std::fill(positions_ + share.begin, positions_ + share.end, 0);
    std::fill_n(counters[part], label_count, 0);
    for_each_labelled(
        labels, label_count, share,
        [counts = counters[part]](std::int64_t label, std::int64_t) { ++counts[label]; });
  });
  std::int64_t total = 0;
  for (std::int64_t label = 0; label < label_count; ++label) {
    for (std::int64_t* own : counters) {
      const std::int64_t count = own[label];
      own[label] = total;
      total += count;
    }
    starts_[label + 1] = total;
  }
  for_each_share(parts, length, [&](int part, Range share) {
    const auto place = [next = counters[part], sorted = positions_, length](std::int64_t label,
                                                                            std::int64_t position) {
      const std::int64_t to = next[label]++;
      if (to < length) sorted[to] = position;
    };
    for_each_labelled(labels, label_count, share, place);
  });
}

}  // namespace argpeak::cpu
