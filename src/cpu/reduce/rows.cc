// Long rows. Each vector lane remembers its best key and the group of vectors that held it; at the
// end, one group is read again for the position. No branch depends on the data, and an index costs
// three operations a group.
#include <algorithm>
#include <limits>

#include "core/arithmetic.h"
#include "cpu/reduce/scan.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce/rows.cc"
#include <hwy/foreach_target.h>

#include "cpu/reduce/scan-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename Key, bool kIndices, std::size_t kSides>
class Rows {
 public:
  static void run(const Block& block, const KeyRule& rule, const Winners& winners) {
    const Key key(rule);
    const Block rows = block;
    for (std::int64_t lane = 0; lane < rows.lanes; ++lane) {
      const std::byte* row = rows.data + lane * rows.lane_stride;
      const Found found = scan_row(key, row, rows.steps * kWidth<T>, rows.prefers_last);
      for (std::size_t side = 0; side < kSides; ++side) {
        core::store(winners.keys[side] + lane * kWidth<T>, found[side].key);
        if (kIndices)
          core::store(winners.positions[side] + lane * 8, found[side].offset / kWidth<T>);
      }
    }
  }

 private:
  using T = typename Key::T;
  using V = Vector<T>;

  struct Winner {
    T key;
    std::int64_t offset;
  };
  using Found = std::array<Winner, kSides>;
  using Keys = std::array<V, kSides>;

  static constexpr std::int64_t kBytes = kVectorBytes<T>;
  static constexpr std::int64_t kGroupVectors = 4;
  static constexpr std::int64_t kGroupBytes = kGroupVectors * kBytes;
  /// A group's number must fit a lane, so a row is scanned in pieces.
  static constexpr std::int64_t kPieceBytes = kGroupBytes * (sizeof(T) == 1 ? 120 : 32000);
  /// From this length, it pays to scan the first bytes apart so that no load spans two lines.
  static constexpr std::int64_t kAlignFromBytes = 8192;

  static HWY_INLINE Found scan_row(const Key& key, const std::byte* row, std::int64_t bytes,
                                   bool prefers_last) {
    HWY_DASSERT(bytes >= kBytes);
    std::int64_t piece = std::min(bytes, kPieceBytes);
    const auto past_boundary =
        static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(row) % kBytes / sizeof(T));
    if (bytes >= kAlignFromBytes && past_boundary != 0)
      piece = 2 * kBytes - past_boundary * kWidth<T>;

    Found best{};
    for (std::int64_t done = 0; done < bytes; done += piece, piece = kPieceBytes) {
      const std::int64_t begin = std::min(done, bytes - kBytes);
      const Found found =
          scan_piece(key, row + begin, std::min(piece, bytes - begin), prefers_last);
      for (std::size_t side = 0; side < kSides; ++side) {
        if (done == 0 || found[side].key > best[side].key ||
            (prefers_last && found[side].key == best[side].key)) {
          best[side] = {found[side].key, begin + found[side].offset};
        }
      }
    }
    return best;
  }

  /// Vectors that would pass `last_vector` are read there instead.
  static HWY_INLINE Keys best_of_group(const Key& key, const std::byte* group,
                                       std::int64_t last_vector) {
    Keys best;
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < kGroupVectors; ++i) {
      const V encoded = key.encode(load_vector<T>(group + std::min(i * kBytes, last_vector)));
      for (std::size_t side = 0; side < kSides; ++side) {
        const V candidate = key.for_side(side, encoded);
        best[side] = i == 0 ? candidate : hn::Max(best[side], candidate);
      }
    }
    return best;
  }

  /// Groups are numbered so that the tie rule prefers the larger number.
  struct Progress {
    Keys keys;
    Keys groups;
    V group;
    V group_step;

    HWY_INLINE void offer(const Key& key, const Keys& best_of_group, bool prefers_last) {
      for (std::size_t side = 0; side < kSides; ++side) {
        V candidate = best_of_group[side];
        if constexpr (kIndices) {
          candidate = key.capped(candidate);
          groups[side] = prefers_last
                             ? hn::IfThenElse(hn::Gt(keys[side], candidate), groups[side], group)
                             : hn::IfThenElse(hn::Gt(candidate, keys[side]), group, groups[side]);
        }
        keys[side] = hn::Max(keys[side], candidate);
      }
      group = hn::Add(group, group_step);
    }
  };

  static HWY_INLINE Found scan_piece(const Key& key, const std::byte* piece, std::int64_t bytes,
                                     bool prefers_last) {
    const std::int64_t direction = prefers_last ? 1 : -1;
    Progress progress;
    progress.keys.fill(lowest_keys<T>());
    progress.groups.fill(splat<T>(0));
    progress.group = splat<T>(0);
    progress.group_step = splat<T>(direction);

    std::int64_t done = 0;
    for (; done + kGroupBytes <= bytes; done += kGroupBytes) {
      for (std::int64_t line = 0; line + kCacheLine <= kGroupBytes; line += kCacheLine) {
        prefetch(piece, done + line + kPrefetchBytes);
      }
      progress.offer(key, best_of_group(key, piece + done, kGroupBytes), prefers_last);
    }
    const std::int64_t last_vector = bytes - kBytes;
    if (done < bytes) {
      for (std::int64_t line = done; line < bytes; line += kCacheLine) {
        prefetch(piece, line + kPrefetchBytes);
      }
      progress.offer(key, best_of_group(key, piece + done, last_vector - done), prefers_last);
    }

    Found found{};
    for (std::size_t side = 0; side < kSides; ++side) {
      found[side].key = max_of_lanes(Tag<T>(), progress.keys[side]);
      if constexpr (kIndices) {
        const V best = splat<T>(found[side].key);
        const V groups = hn::IfThenElse(hn::Eq(progress.keys[side], best), progress.groups[side],
                                        lowest_keys<T>());
        const std::int64_t group = max_of_lanes(Tag<T>(), groups) * direction * kGroupBytes;
        found[side].offset = locate(key, side, best, piece, group, last_vector, prefers_last);
      }
    }
    return found;
  }

  static HWY_INLINE std::int64_t locate(const Key& key, std::size_t side, V best,
                                        const std::byte* piece, std::int64_t group,
                                        std::int64_t last_vector, bool prefers_last) {
    std::int64_t lowest = std::numeric_limits<std::int64_t>::max();
    std::int64_t highest = 0;
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < kGroupVectors; ++i) {
      const std::int64_t offset = std::min(group + i * kBytes, last_vector);
      const V keys = key.capped(key.for_side(side, key.encode(load_vector<T>(piece + offset))));
      const std::uint64_t matches = bits_of<T>(hn::Eq(keys, best));
      // Arithmetic in place of a branch: a vector with no match moves far out of the running.
      const std::int64_t penalty = std::int64_t{matches == 0} << 40;
      if (prefers_last) {
        const std::int64_t lane = 63 - __builtin_clzll(matches | 1);
        highest = std::max(highest, offset + lane * kWidth<T> - penalty);
      } else {
        const std::int64_t lane = __builtin_ctzll(matches | std::uint64_t{1} << 63);
        lowest = std::min(lowest, offset + lane * kWidth<T> + penalty);
      }
    }
    return prefers_last ? highest : lowest;
  }
};

ScanKernel select_rows(const KeyRule& rule, core::Returns returns) {
  return select_scan<Rows>(rule, returns);
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

ScanKernel rows_kernel(Target target, const core::KeyRule& rule, core::Returns returns) {
  return ARGPEAK_DISPATCH(target, select_rows)(rule, returns);
}

}  // namespace argpeak::cpu
#endif
