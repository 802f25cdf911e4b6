// Top-k for long rows.
//
// A row is cut into equal chunks. The best k elements lie in the k chunks with the best maxima. So
// one pass without branches finds the maximum of every chunk, and only the best k chunks are read
// again. That makes the time nearly independent of the input's order. Candidates are "offered" to a
// Shortlist, which keeps the best k. If k is too large for chunks to help, all the elements are
// offered.
#include <algorithm>
#include <bit>
#include <cmath>
#include <deque>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/odometer.h"
#include "cpu/keys/random.h"
#include "cpu/keys/reader.h"
#include "cpu/keys/shortlist.h"
#include "cpu/simd/scratch.h"
#include "cpu/threads/threads.h"
#include "cpu/topk/job.h"

namespace argpeak::cpu {
namespace {

constexpr std::int64_t kPiece = KeyReader<std::int32_t>::kLongestRow;

/// Chooses the length of a chunk. Short chunks mean more maxima to select from, and long ones mean
/// more elements to read again. It gives 0, for no chunks, if k is so large that much of the row
/// would be read again anyway.
std::int64_t chunk_length(const TopKJob& job, std::int64_t length) {
  constexpr std::int64_t kFewestChunksForEachPlace = 8;
  const auto balanced = static_cast<std::uint64_t>(3 * std::sqrt(length / job.k));
  const std::int64_t chunk = std::clamp(static_cast<std::int64_t>(std::bit_floor(balanced)),
                                        kMaxVectorBytes / job.rule.width, kPiece);
  return length / chunk >= kFewestChunksForEachPlace * job.k ? chunk : 0;
}

/// Chooses how many keys to read and offer at a time. The first batch gives a Shortlist its
/// threshold, which is good only if the batch has many more keys than k. The limits keep a batch
/// long enough to repay the calls for it, and short enough for a near cache.
std::int64_t batch_length(const TopKJob& job, std::int64_t length) {
  constexpr std::int64_t kKeysForEachPlace = 16;
  return std::min(length, std::clamp(kKeysForEachPlace * job.k, 4 * kPiece, 32 * kPiece));
}

/// Guesses a threshold that somewhat more than k of `total` keys reach, from a sample of them.
/// `spare` needs the room that ListKernels::select() asks for.
template <typename K>
K threshold_from_sample(const TopKJob& job, std::span<const K> sample, std::int64_t total,
                        K* spare) {
  // The sample should hold `expected` of the best k. It hardly ever holds three standard deviations
  // more than that, and the margin covers small counts, for which that rule is too rough.
  constexpr std::int64_t kMargin = 16;
  const double expected =
      static_cast<double>(job.k) * static_cast<double>(sample.size()) / static_cast<double>(total);
  const auto rank = static_cast<std::int64_t>(expected + 3 * std::sqrt(expected)) + kMargin;
  if (rank >= std::ssize(sample)) return std::numeric_limits<K>::min();
  return list_kernels<K>(job.target).select(sample, rank, spare).key;
}

template <typename K>
class alignas(kCacheLine) RowSelector {
 public:
  /// Allocates all the memory for selecting among up to `length` elements. `chunk` is the length of
  /// a chunk, or 0 for no chunks. `batch` keys are read at a time.
  RowSelector(const TopKJob& job, std::int64_t length, std::int64_t chunk, std::int64_t batch)
      : job_(job),
        chunk_(chunk),
        batch_(batch),
        keys_(room_.aligned_list<K>(batch_ + kSpareKeys).data()),
        reader_(job, job.rule, job.target),
        writer_(job.rule, job.target, sizeof(K)),
        chunks_(job.target, job.k, job.first_wins),
        elements_(job.target, job.k, job.first_wins) {
    if (chunk_ != 0) chunks_.reserve(length / chunk_, batch_);
    elements_.reserve(length, batch_);
  }

  void select(const core::Offsets& row, Range part) {
    row_ = row;
    const std::int64_t count = chunk_ == 0 ? 0 : part.size() / chunk_;
    elements_.restart();
    if (count >= job_.k) {
      offer_best_chunks(part, std::numeric_limits<K>::min());
    } else if (part.size() > batch_) {
      elements_.restart(guess_least(part));
      offer(part);
    }
    // Too few elements are left if the guessed threshold was too high, or if another thread has
    // changed the best chunks meanwhile. Then start again without a threshold.
    if (elements_.size() < job_.k) {
      elements_.restart();
      offer(part);
    }
  }

  /// Does what select() does, but looks only for keys of at least `least`. So it may find fewer
  /// than k. It needs chunks.
  void select_reaching(const core::Offsets& row, Range part, K least) {
    row_ = row;
    offer_best_chunks(part, least);
  }

  /// Fills `maxima` with the best keys of chunks that are drawn at random from the whole row.
  void draw_maxima(const core::Offsets& row, RandomPlaces random, std::span<K> maxima) {
    const core::Offsets& step = job_.along.step;
    const auto draw = [&] {
      const std::int64_t begin = random.below(job_.along.length / chunk_) * chunk_;
      fetch(begin);
      return begin;
    };
    row_ = row;
    std::int64_t next = draw();
    for (K& maximum : maxima) {
      const std::int64_t begin = std::exchange(next, draw());
      reader_.read_best(row.moved(step, begin), {chunk_, step}, {1, {}}, keys_);
      maximum = keys_[0];
    }
  }

  bool has_too_few() const { return elements_.size() < job_.k; }

  /// Selects from several strided rows that are neighbours in memory, and writes their results.
  /// Their keys are read together, so that each cache line is fetched only once.
  void select_together(core::Offsets row, const core::Loop& rows) {
    const std::int64_t length = job_.along.length;
    const std::int64_t pitch = staging_pitch(length);
    auto* keys = reinterpret_cast<K*>(staged_.at_least(rows.length * pitch * sizeof(K)));
    reader_.read_rows(row, job_.along, rows, keys, pitch);
    for (std::int64_t i = 0; i < rows.length; ++i, row.add(rows.step, 1)) {
      elements_.restart();
      elements_.offer({keys + i * pitch, static_cast<std::size_t>(length)}, ordinal_of(0),
                      job_.first_wins ? 1 : -1);
      write(row);
    }
  }

  /// Adds the best entries of `other` to this selector's. The other's part of the row must come
  /// after everything that this one has seen.
  void absorb(RowSelector& other) {
    const Entries<K> best = other.elements_.best();
    for (std::int64_t i = 0; i < best.count; ++i) elements_.offer(best.keys[i], best.ordinals[i]);
  }

  void write(const core::Offsets& row) {
    const Entries<K> best = elements_.sorted();
    job_.write(writer_, row, {job_.k, job_.place_step}, best.keys,
               {best.ordinals, 8, ordinal_of(0), job_.first_wins ? 1 : -1});
  }

 private:
  static constexpr std::int64_t kChunksAhead = 2;

  /// Converts a position to a Shortlist's ordinal, which is lower for the element that wins a tie.
  /// It is its own inverse, so it also converts back.
  std::int64_t ordinal_of(std::int64_t position) const {
    return job_.first_wins ? position : ~position;
  }

  std::span<const K> first_keys(std::int64_t count) const {
    return {keys_, static_cast<std::size_t>(count)};
  }

  /// Guesses a threshold that somewhat more than k of the part's keys reach. It takes it from a
  /// sample of short runs that are spread evenly over the part.
  K guess_least(Range part) {
    constexpr std::int64_t kRun = 16;
    const std::int64_t runs = batch_ / 4 / kRun;
    const std::int64_t size = runs * kRun;
    const core::Offsets& step = job_.along.step;
    reader_.read(row_.moved(step, part.begin), {kRun, step}, {runs, step.times(part.size() / runs)},
                 keys_, kRun);
    return threshold_from_sample(job_, first_keys(size), part.size(), &keys_[size + kSpareKeys]);
  }

  void offer_best_chunks(Range part, K least) {
    const core::Offsets& step = job_.along.step;
    const std::int64_t count = part.size() / chunk_;
    chunks_.restart(least);
    for (std::int64_t first = 0; first < count; first += batch_) {
      const std::int64_t batch = std::min(batch_, count - first);
      const std::int64_t begin = part.begin + first * chunk_;
      reader_.read_best(row_.moved(step, begin), {chunk_, step}, {batch, step.times(chunk_)},
                        keys_);
      chunks_.offer(first_keys(batch), ordinal_of(begin), job_.first_wins ? chunk_ : -chunk_);
    }
    offer_listed_chunks(least);
    offer({part.begin + count * chunk_, part.end});
  }

  /// Offers the elements of the best chunks. If there are k such chunks, the lowest of their maxima
  /// is the threshold that elements must reach. Otherwise `least` is.
  void offer_listed_chunks(K least) {
    const Entries<K> best = chunks_.best();
    elements_.restart(best.count < job_.k ? least
                                          : *std::min_element(best.keys, best.keys + best.count));
    for (std::int64_t i = 0; i < best.count; ++i) {
      const std::int64_t begin = ordinal_of(best.ordinals[i]);
      if (i + kChunksAhead < best.count) fetch(ordinal_of(best.ordinals[i + kChunksAhead]));
      offer({begin, begin + chunk_});
    }
  }

  void fetch(std::int64_t begin) const {
    for (std::int64_t i = 0; i < chunk_; i += kCacheLine / job_.rule.width)
      __builtin_prefetch(job_.input.data() + row_.input + (begin + i) * job_.along.step.input);
  }

  void offer(Range range) {
    const core::Offsets& step = job_.along.step;
    for (std::int64_t begin = range.begin; begin < range.end; begin += batch_) {
      const std::int64_t batch = std::min(batch_, range.end - begin);
      reader_.read_rows(row_.moved(step, begin), {batch, step}, {1, {}}, keys_, 0);
      elements_.offer(first_keys(batch), ordinal_of(begin), job_.first_wins ? 1 : -1);
    }
  }

  const TopKJob& job_;
  std::int64_t chunk_;
  /// The number of keys that are read and offered at a time.
  std::int64_t batch_;
  Arena room_;
  K* keys_;
  GrowingScratch staged_;
  core::Offsets row_{};
  KeyReader<K> reader_;
  ResultWriter writer_;
  Shortlist<K> chunks_;
  Shortlist<K> elements_;
};

/// Runs the job with each thread taking whole rows.
template <typename K>
void share_out_rows(const TopKJob& job, int workers) {
  const std::int64_t length = job.along.length;
  const std::int64_t rows = core::iteration_count(job.rows);
  std::deque<RowSelector<K>> selectors;
  for (int i = 0; i < workers; ++i) {
    selectors.emplace_back(job, length, chunk_length(job, length), batch_length(job, length));
  }
  const std::int64_t together =
      rows > 1 && job.is_strided() ? rows_to_stage(length, job.rule.width) : 1;
  for_each_share(workers, rows, [&](int worker, Range share) {
    RowSelector<K>& selector = selectors[worker];
    core::Odometer row(job.rows, job.origin, share.begin);
    for (std::int64_t left = share.size(), count = 1; left > 0; left -= count) {
      if (together > 1) {
        count = std::min({together, left, job.rows[0].length - row.counter(0)});
        selector.select_together(row.offsets(), {count, job.rows[0].step});
      } else {
        selector.select(row.offsets(), {0, length});
        selector.write(row.offsets());
      }
      for (std::int64_t i = 0; i < count; ++i) row.advance();
    }
  });
}

/// Runs the job with all threads working on one row at a time. Each selects within its own part,
/// and one thread then merges their lists. If those would be long, a sample of the chunks first
/// gives the threads a common threshold, so that together they list little more than k elements
/// rather than k each.
template <typename K>
void split_rows(const TopKJob& job, int parts) {
  // Reading one chunk in this many takes little time, and still gives a good threshold.
  constexpr std::int64_t kChunksForEachDraw = 64;
  const std::int64_t length = job.along.length;
  // Merging up to this many entries takes less time than drawing the sample would.
  constexpr std::int64_t kFewEntries = 4096;
  const bool samples = job.k * parts > kFewEntries;
  // Without a common threshold, each part reads its own best k chunks again, so chunks are shorter.
  const std::int64_t chunk = chunk_length(job, samples ? length : length / parts);
  const std::int64_t chunks = chunk != 0 ? length / chunk : 0;
  const std::int64_t drawn = samples ? chunks / kChunksForEachDraw : 0;
  // With a threshold, long batches would gain nothing, and would touch more fresh pages.
  const std::int64_t batch = drawn != 0 ? 4 * kPiece : batch_length(job, length);
  // Each thread allocates its own selector, in its first task and so before anything is written.
  // With many threads, allocating them all on one would take as long as the search.
  std::vector<std::unique_ptr<RowSelector<K>>> selectors(parts);
  const auto selector_of = [&](int part) -> RowSelector<K>& {
    const std::int64_t most = part == 0 ? length : core::divide_up(length, parts);
    if (!selectors[part])
      selectors[part] = std::make_unique<RowSelector<K>>(job, most, chunk, batch);
    return *selectors[part];
  };
  Arena memory;
  const std::span<K> sample = memory.aligned_list<K>(drawn + kSpareKeys).first(drawn);
  K* const spare = memory.aligned_list<K>(2 * (drawn + kSpareKeys)).data();

  // This gathers the best k in the first selector, and tells whether it has found that many.
  const auto select_and_merge = [&](const auto& select) {
    for_each_share(parts, length, [&](int part, Range share) { select(selector_of(part), share); });
    for (int part = 1; part < parts; ++part) selectors[0]->absorb(*selectors[part]);
    return !selectors[0]->has_too_few();
  };
  const auto try_with_threshold = [&](const core::Offsets& row) {
    for_each_share(parts, drawn, [&](int part, Range share) {
      selector_of(part).draw_maxima(row, RandomPlaces(part),
                                    sample.subspan(share.begin, share.size()));
    });
    const K least = threshold_from_sample<K>(job, sample, chunks, spare);
    return select_and_merge(
        [&](RowSelector<K>& selector, Range part) { selector.select_reaching(row, part, least); });
  };

  core::Odometer row(job.rows, job.origin, 0);
  for (std::int64_t left = core::iteration_count(job.rows); left > 0; --left, row.advance()) {
    if (drawn == 0 || !try_with_threshold(row.offsets())) {
      select_and_merge(
          [&](RowSelector<K>& selector, Range part) { selector.select(row.offsets(), part); });
    }
    selectors[0]->write(row.offsets());
  }
}

}  // namespace

template <typename K>
void select_by_rows(const TopKJob& job) {
  const std::int64_t length = job.along.length;
  const std::int64_t rows = core::iteration_count(job.rows);
  const double row_work =
      static_cast<double>(length * job.rule.width) + kBytesPerResult * static_cast<double>(job.k);
  const int most = worker_count(row_work * static_cast<double>(rows));
  // One thread merges the parts' lists, which may have k entries each. Beyond this many parts, that
  // would cost more than they save.
  const auto worthwhile = static_cast<std::int64_t>(std::sqrt(length / job.k / 2));
  const auto parts = static_cast<int>(std::min<std::int64_t>(most, worthwhile));
  if (parts > rows) return split_rows<K>(job, parts);
  share_out_rows<K>(job, static_cast<int>(std::min<std::int64_t>(most, rows)));
}

template void select_by_rows<std::int32_t>(const TopKJob&);
template void select_by_rows<std::int64_t>(const TopKJob&);

}  // namespace argpeak::cpu
