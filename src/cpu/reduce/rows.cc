// The kernel for long rows of adjacent elements.
//
// Elements are compared by their "keys", of which the largest wins (core/key.h). A row is cut into
// "groups" of four SIMD vectors, or a multiple of four if it is very long. Each slot of the vector
// (a "lane") remembers its best key and the number of the group that held it. At the end, only the
// winning group is read again to find the exact position. So no branch in the main loop depends on
// the data, and tracking the index costs just three operations for every four vectors.
//
// In the Block (scan.h), `lanes` is the number of rows and `steps` is their length.
#include <algorithm>

#include "core/arithmetic.h"
#include "cpu/reduce/scan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce/rows.cc"
#include <hwy/foreach_target.h>

#include "cpu/keys/tree-inl.h"
#include "cpu/reduce/scan-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename Key, bool kIndices, std::size_t kSides>
class Rows {
 public:
  static void run(const Block& block, const KeyRule& rule, const Winners& into) {
    HWY_DASSERT(block.steps >= kLanes<T>);
    const Key key(rule);
    const Block rows = block;
    const Loader<Key> loader(rows.mask);
    const Winners winners = into;
    const std::int64_t group_bytes =
        kQuadBytes * core::divide_up(rows.steps * kWidth<T>, kQuadBytes * kMostGroups);
    std::array<Batch<Key>, kSides> batches;
    for (std::int64_t first = 0; first < rows.lanes; first += kLanes<T>) {
      const std::int64_t count = std::min(kLanes<T>, rows.lanes - first);
#pragma GCC unroll 1
      for (std::int64_t i = 0; i < count; ++i) {
        Progress progress;
        fold_row(key, loader, rule, row_at(rows, first + i), group_bytes, rows.prefers_last,
                 progress);
        for (std::size_t side = 0; side < kSides; ++side) {
          batches[side].keys[i] = progress.keys[side];
          if (kIndices) batches[side].marks[i] = progress.groups[side];
        }
      }
      for (std::size_t side = 0; side < kSides; ++side) {
        std::byte* best = winners.keys[side] + first * kWidth<T>;
        batches[side].write_best_keys(count, best);
        if (!kIndices) continue;
        std::array<T, kLanes<T>> groups;
        hn::StoreU(hn::Abs(batches[side].best_marks(count, best)), Tag<T>(), groups.data());
#pragma GCC unroll 1
        for (std::int64_t i = 0; i < count; ++i) {
          const Row row = row_at(rows, first + i);
          const V wanted = splat<T>(core::load<T>(best + i * kWidth<T>));
          const std::int64_t begin = row.origin + groups[i] * group_bytes;
          core::store(
              winners.positions[side] + (first + i) * 8,
              locate(key, loader, side, wanted, row, begin, group_bytes, rows.prefers_last));
        }
      }
    }
  }

 private:
  using T = typename Key::T;
  using V = Vector<T>;
  using Keys = std::array<V, kSides>;

  static constexpr std::int64_t kBytes = kVectorBytes<T>;
  static constexpr std::int64_t kQuadBytes = 4 * kBytes;
  /// The most groups in a row. A group's number is held in a signed integer as wide as an element,
  /// so it must stay below 128 or 32768. A very long row gets larger groups rather than more of
  /// them.
  static constexpr std::int64_t kMostGroups = sizeof(T) == 1 ? 120 : 32000;

  /// A row, which is read as whole vectors at byte offsets from its start, `data`. To align the
  /// loads, the offsets begin at `origin`, which is 0 or negative. The first and last vectors may
  /// then stick out of the row, so inside() clamps an offset to the range from 0 to `last_vector`.
  /// `truths` is the row's offset in the `where` mask.
  struct Row {
    const std::byte* data;
    std::int64_t origin;
    std::int64_t last_vector;
    std::int64_t truths;

    HWY_INLINE V load(const Loader<Key>& loader, std::int64_t offset, std::int64_t next = 0) const {
      return loader.load(data + offset + next * kBytes,
                         truths + elements_in<T>(offset) + next * kLanes<T>);
    }

    HWY_INLINE std::int64_t inside(std::int64_t offset) const {
      return std::min(std::max<std::int64_t>(offset, 0), last_vector);
    }
  };

  /// Gives row number `lane` of the block. Its origin is the aligned address at or before the row's
  /// start, so that few loads span two cache lines.
  static HWY_INLINE Row row_at(const Block& rows, std::int64_t lane) {
    const std::byte* data = rows.data + lane * rows.lane_stride;
    const std::int64_t bytes = rows.steps * kWidth<T>;
    const auto past_boundary =
        static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(data) & (kBytes - kWidth<T>));
    return {data, -past_boundary, bytes - kBytes, lane * rows.mask.lane_stride};
  }

  static HWY_INLINE Keys lowest() {
    Keys keys;
    keys.fill(Key::lowest());
    return keys;
  }

  /// Sets `best` to each lane's best key among the kVectors vectors that start at `offset`.
  template <std::int64_t kVectors, bool kMayLeaveRow>
  static HWY_INLINE void fold(const Key& key, const Loader<Key>& loader, const Row& row,
                              std::int64_t offset, Keys& best) {
    Keys own = lowest();
    loader.prefetch_truths(row.truths + elements_in<T>(offset + 2 * kPrefetchBytes));
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < kVectors; ++i) {
      const std::int64_t at = kMayLeaveRow ? row.inside(offset + i * kBytes) : offset + i * kBytes;
      if (i * kBytes % kCacheLine == 0) prefetch(row.data, at + kPrefetchBytes);
      const V encoded =
          key.encode(kMayLeaveRow ? row.load(loader, at) : row.load(loader, offset, i));
      for (std::size_t side = 0; side < kSides; ++side) {
        const V candidate = key.for_side(side, encoded);
        // The first vector can usually become `own` without a comparison. The exception is float
        // keys on processors whose maximum instruction returns its second operand if either is NaN.
        // A NaN that got into `own` would stay there for good, so the first vector is compared with
        // the lowest key, which drops its NaNs.
        const bool starts = i == 0 && (Key::kOrdersAll || FloatUnit::kMaxPassesNanOn);
        own[side] = starts ? candidate : Key::larger(candidate, own[side]);
      }
    }
    for (std::size_t side = 0; side < kSides; ++side) {
      best[side] = kIndices ? key.capped(own[side]) : own[side];
    }
  }

  /// Each lane's best key so far, and the number of the group that held it. The numbers count down
  /// from 0 if the first of equals wins, and up otherwise, so the larger number always wins a tie.
  struct Progress {
    Keys keys;
    Keys groups;

    HWY_INLINE void offer(const Keys& candidates, V group, bool prefers_last) {
      for (std::size_t side = 0; side < kSides; ++side) {
        if constexpr (kIndices) {
          groups[side] =
              prefers_last
                  ? hn::IfThenElse(Key::greater(keys[side], candidates[side]), groups[side], group)
                  : hn::IfThenElse(Key::greater(candidates[side], keys[side]), group, groups[side]);
        }
        keys[side] = Key::larger(candidates[side], keys[side]);
      }
    }
  };

  static HWY_INLINE void fold_row(const Key& key, const Loader<Key>& loader, const KeyRule& rule,
                                  const Row& row, std::int64_t group_bytes, bool prefers_last,
                                  Progress& progress) {
    V group = splat<T>(0);
    const V group_step = splat<T>(prefers_last ? 1 : -1);
    progress.groups.fill(group);
    std::int64_t next_group = row.origin + group_bytes;
    const auto enter = [&](std::int64_t offset) HWY_ATTR {
      if (!kIndices || offset != next_group) return;
      group = hn::Add(group, group_step);
      next_group += group_bytes;
    };

    fold<4, true>(key, loader, row, row.origin, progress.keys);
    if constexpr (Key::kKind == KeyKind::floating && Key::kOrdersAll) {
      // A key above rule.highest is a NaN that beats every number. If the first four vectors have
      // one and the first of equals wins, nothing later can replace it, so the rest of the row is
      // skipped.
      if (!prefers_last &&
          !hn::AllFalse(Tag<T>(), hn::Gt(progress.keys[0], splat<T>(rule.highest))))
        return;
    }
    Keys quad;
    std::int64_t offset = row.origin + kQuadBytes;
    for (; offset + 3 * kBytes <= row.last_vector; offset += kQuadBytes) {
      enter(offset);
      fold<4, false>(key, loader, row, offset, quad);
      progress.offer(quad, group, prefers_last);
    }
    if (offset >= row.last_vector + kBytes) return;
    enter(offset);
    if (offset + kBytes >= row.last_vector) {
      fold<2, true>(key, loader, row, offset, quad);
    } else {
      fold<4, true>(key, loader, row, offset, quad);
    }
    progress.offer(quad, group, prefers_last);
  }

  /// Searches the `bytes` bytes from `begin` for the key `best`. Gives the position of the first
  /// match, or of the last with `prefers_last`.
  static HWY_INLINE std::int64_t locate(const Key& key, const Loader<Key>& loader, std::size_t side,
                                        V best, const Row& row, std::int64_t begin,
                                        std::int64_t bytes, bool prefers_last) {
    constexpr std::int64_t kWordVectors = std::min<std::int64_t>(4, 64 / kLanes<T>);
    // Start lowest_step at the row's last position and highest_step at its first. If another thread
    // has changed the input since the first pass, nothing may match, and the result is then still
    // inside the row.
    std::int64_t lowest_step = elements_in<T>(row.last_vector + kBytes) - 1;
    std::int64_t highest_step = 0;
    for (std::int64_t word = begin; word < begin + bytes; word += kWordVectors * kBytes) {
      const std::int64_t first = row.inside(word);
      std::uint64_t matches = 0;
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < kWordVectors; ++i) {
        const std::int64_t at = row.inside(word + i * kBytes);
        const V keys = key.capped(key.for_side(side, key.encode(row.load(loader, at))));
        matches |= bits_of<T>(Key::equal(keys, best)) << elements_in<T>(at - first);
      }
      // If nothing matched, a huge penalty keeps this position from being chosen. That avoids a
      // branch.
      const std::int64_t penalty = std::int64_t{matches == 0} << 62;
      if (prefers_last) {
        const std::int64_t lane = 63 - __builtin_clzll(matches | 1);
        highest_step = std::max(highest_step, elements_in<T>(first) + lane - penalty);
      } else {
        const std::int64_t lane = __builtin_ctzll(matches | std::uint64_t{1} << 63);
        lowest_step = std::min(lowest_step, elements_in<T>(first) + lane + penalty);
      }
    }
    return prefers_last ? highest_step : lowest_step;
  }
};

ScanKernel select_rows(const ScanChoice& choice) { return select_scan<Rows, true>(choice); }

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

ScanKernel rows_kernel(Target target, const ScanChoice& choice) {
  return ARGPEAK_DISPATCH(target, select_rows)(choice);
}

}  // namespace argpeak::cpu
#endif
