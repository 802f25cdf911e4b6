// Top-k for a small k over many short rows, or along a strided axis. Neighbouring rows are taken
// together, one in each lane of the vectors, and each lane keeps a sorted list of its row's best
// keys.
//
// The plain method transposes a tile of keys and inserts them all (lane_kernels.cc). The screened
// method first thins each row out to the few keys that could be among its best (screen_kernels.cc).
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
/// Rows are taken in multiples of this. The number of keys in any target's vector divides it.
constexpr std::int64_t kFewestLanes = 16;

template <typename K>
class LaneSelector {
 public:
  /// Returns the scratch memory for one thread. It holds the lists' keys and positions, and then
  /// either the tile of keys or, for screening, the staged rows.
  static std::int64_t scratch_bytes(const TopKJob& job, bool screens) {
    const std::int64_t staged = 2 * kFewestLanes * staging_pitch(job.along.length);
    return (2 * kTileKeys + (screens ? staged : kTileKeys + kSpareKeys)) * std::int64_t{sizeof(K)};
  }

  /// Returns how many rows to take together. Along a strided axis neighbouring rows are adjacent in
  /// memory, so taking many gives long runs to read. Otherwise they are few enough to stay in the
  /// first-level cache.
  static std::int64_t lanes_for(const TopKJob& job) {
    if (!job.is_strided()) return kTileKeys / (2 * kMostPlaces);
    const std::int64_t most = kTileKeys / std::max<std::int64_t>(job.k, 8);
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
                   static_cast<double>(8 + job.k)),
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
