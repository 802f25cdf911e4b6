// Top-k for a small k, over many short rows or along a "strided" axis, which is one where
// neighbouring rows are closer in memory than the elements of one row. Neighbouring rows are taken
// together, one in each slot ("lane") of the SIMD vectors. Each lane keeps a sorted list of its
// row's best "keys", which are integers that are largest for the best element (core/key.h).
//
// The plain method reads a "tile" of keys, laid out with one row in each lane, and inserts them all
// (lane_kernels.cc). The screened method first copies ("stages") the keys of whole rows, and thins
// each row out to the few keys that could be among its best (screen_kernels.cc).
#include <algorithm>
#include <cassert>

#include "core/odometer.h"
#include "cpu/keys/reader.h"
#include "cpu/simd/scratch.h"
#include "cpu/threads/threads.h"
#include "cpu/topk/job.h"
#include "cpu/topk/screen_kernels.h"

namespace argpeak::cpu {
namespace {

constexpr std::int64_t kTileBytes = 16384;
/// The number of rows that are taken together is rounded up to a multiple of this. A vector holds
/// at most 16 keys, so the rows then fill whole vectors on every instruction set.
constexpr std::int64_t kFewestLanes = 16;
/// Along a strided axis, a smaller k lets more rows be taken together. A k below this counts as
/// this, because with still more rows the tile would hold too few positions of each row: the kernel
/// inserts four positions at a time.
constexpr std::int64_t kShortList = 8;
/// For choosing the number of threads, an element costs about as much as reading this many bytes,
/// plus one byte for each of the k entries that it may be compared with.
constexpr std::int64_t kBytesPerElement = 8;

template <typename K>
class LaneSelector {
 public:
  /// Returns the bytes of scratch memory that one thread needs. The memory holds the lists' keys
  /// and positions, followed by either the tile of keys or, for screening, the staged rows.
  static std::int64_t scratch_bytes(const TopKJob& job, bool screens) {
    const std::int64_t staged = 2 * kFewestLanes * staging_pitch(job.along.length);
    return (2 * kTileKeys + (screens ? staged : kTileKeys + kSpareKeys)) * std::int64_t{sizeof(K)};
  }

  /// Returns how many rows to take together. Along a strided axis, neighbouring rows are close in
  /// memory, so taking as many as possible gives long runs of memory to read. Otherwise only a few
  /// are taken, so that the rows being read stay in the first-level cache.
  static std::int64_t lanes_for(const TopKJob& job) {
    if (!job.is_strided()) return kTileKeys / (2 * kMostPlaces);
    const std::int64_t most = kTileKeys / std::max<std::int64_t>(job.k, kShortList);
    const std::int64_t blocks =
        core::divide_up(job.rows[0].length, most / kFewestLanes * kFewestLanes);
    return core::round_up(core::divide_up(job.rows[0].length, blocks), kFewestLanes);
  }

  LaneSelector(const TopKJob& job, bool screens, std::byte* scratch)
      : job_(job),
        reader_(job, job.rule, job.target),
        insert_(insert_kernel<K>(job.target)),
        screen_(screens ? screen_kernel<K>(job.target) : nullptr),
        writer_(job.rule, job.target, sizeof(K)),
        keys_(reinterpret_cast<K*>(scratch)) {}

  /// Finds and writes the top k of `count` neighbouring rows, of which the first is at `at`.
  void run(const core::Offsets& at, std::int64_t count) {
    const LaneTopK<K> lists{keys_, keys_ + kTileKeys, core::round_up(count, kFewestLanes), job_.k};
    const core::Loop rows{count, job_.rows[0].step};
    // The kernel lets the earlier of two equal keys win. If the later must win, the rows are walked
    // from their ends.
    const std::int64_t base = job_.first_wins ? 0 : job_.along.length - 1;
    const std::int64_t sign = job_.first_wins ? 1 : -1;
    const core::Loop walk{job_.along.length, job_.along.step.times(sign)};
    const core::Offsets start = at.moved(job_.along.step, base);
    if (screen_ != nullptr) {
      insert_screened(lists, start, rows, walk);
    } else {
      insert_all(lists, start, rows, walk);
    }
    core::Offsets place = at;
    for (std::int64_t i = 0; i < job_.k; ++i, place.add(job_.place_step, 1))
      job_.write(writer_, place, rows, lists.keys + i * lists.lanes,
                 {lists.positions + i * lists.lanes, sizeof(K), base, sign});
  }

 private:
  void insert_all(const LaneTopK<K>& lists, const core::Offsets& start, const core::Loop& rows,
                  const core::Loop& walk) {
    K* tile = keys_ + 2 * kTileKeys;
    const std::int64_t batch = kTileKeys / lists.lanes / 4 * 4;
    for (std::int64_t first = 0; first < walk.length; first += batch) {
      const std::int64_t positions = std::min(batch, walk.length - first);
      reader_.read_across(start.moved(walk.step, first), rows, {positions, walk.step}, tile,
                          lists.lanes);
      const std::int64_t next = first + positions < walk.length ? first + positions : 0;
      insert_(lists, tile, first, positions,
              job_.is_strided() ? upcoming(start.moved(walk.step, next), rows, walk)
                                : Upcoming{job_.input.data(), 0, 0});
    }
  }

  void insert_screened(const LaneTopK<K>& lists, const core::Offsets& start, const core::Loop& rows,
                       const core::Loop& walk) {
    const std::int64_t lanes = vector_lanes(job_.target, sizeof(K));
    const std::int64_t pitch = staging_pitch(walk.length);
    K* staged = keys_ + 2 * kTileKeys;
    for (std::int64_t first = 0; first < rows.length; first += lanes) {
      const std::int64_t count = std::min(lanes, rows.length - first);
      reader_.read_rows(start.moved(rows.step, first), walk, {count, rows.step}, staged, pitch);
      screen_({lists.keys + first, lists.positions + first, lists.lanes, lists.places},
              {staged, staged + lanes * pitch, pitch, walk.length, count},
              upcoming(start.moved(rows.step, first + count), rows, walk), insert_);
    }
  }

  Upcoming upcoming(const core::Offsets& first, const core::Loop& rows,
                    const core::Loop& walk) const {
    return {job_.input.data() + first.input, walk.step.input, rows.step.input};
  }

  static constexpr std::int64_t kTileKeys = kTileBytes / sizeof(K);

  const TopKJob& job_;
  KeyReader<K> reader_;
  InsertKernel<K> insert_;
  ScreenKernel<K> screen_;
  ResultWriter writer_;
  K* keys_;
};

}  // namespace

bool lanes_accept(const TopKJob& job) {
  return !job.rows.empty() && job.along.length <= INT32_MAX && job.k <= kMostPlaces;
}

template <typename K>
void select_by_lanes(const TopKJob& job, bool screens) {
  assert(lanes_accept(job));
  const std::int64_t lanes = LaneSelector<K>::lanes_for(job);
  const core::Loop& across = job.rows[0];
  core::Loops blocks = job.rows;
  const std::int64_t count = core::divide_up(across.length, lanes);
  blocks[0] = {count, across.step.times(count > 1 ? lanes : 0)};
  const std::int64_t total = core::iteration_count(blocks);
  const auto workers = static_cast<int>(std::min<std::int64_t>(
      worker_count(static_cast<double>(core::iteration_count(job.rows) * job.along.length) *
                   static_cast<double>(kBytesPerElement + job.k)),
      total));
  const std::int64_t bytes = LaneSelector<K>::scratch_bytes(job, screens);
  const Scratch scratch(workers * bytes);
  for_each_share(workers, total, [&](int worker, Range share) {
    LaneSelector<K> selector(job, screens, scratch.data() + worker * bytes);
    core::Odometer block(blocks, job.origin, share.begin);
    for (std::int64_t left = share.size(); left > 0; --left, block.advance())
      selector.run(block.offsets(), std::min(lanes, across.length - block.counter(0) * lanes));
  });
}

template void select_by_lanes<std::int32_t>(const TopKJob&, bool);
template void select_by_lanes<std::int64_t>(const TopKJob&, bool);

}  // namespace argpeak::cpu
