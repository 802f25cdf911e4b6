// Screens rows for top-k, so that few of their keys need to be inserted into a sorted list. A "key"
// is an integer that is largest for the best element (core/key.h), and `places` is k.
//
// A row's keys are dealt into at least 2 * k groups, and the k-th best of the groups' maxima
// becomes the row's threshold. At least k keys reach the threshold, and typically only about 1.4 *
// k do. Those keys are listed, and then inserted with one row in each slot ("lane") of a SIMD
// vector. No branch depends on the keys of a single row.
#include "cpu/topk/screen_kernels.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <limits>
#include <utility>

#include "core/arithmetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/topk/screen_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/keys/tree-inl.h"
#include "cpu/simd/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename K>
struct Screen {
  static constexpr std::int64_t kMostGroups = 2 * kMostPlaces;
  static constexpr std::int64_t kAtOnce = 4;

  /// An aligned array with kEach keys for each lane of a vector.
  template <std::int64_t kEach>
  struct alignas(kCacheLine) Tile : std::array<K, kEach * kLanes<K>> {};

  /// Treats each lane of the `count` vectors in `tile` as a separate list of keys, and finds the
  /// best `places` keys of each list. Vector p of `best` receives the (p + 1)-th best key of every
  /// lane.
  static HWY_INLINE void rank(const K* tile, std::int64_t count, std::int64_t places, K* best) {
    const Tag<K> d;
    std::fill_n(best, places * kLanes<K>, std::numeric_limits<K>::min());
    for (std::int64_t first = 0; first < count; first += kAtOnce) {
      std::array<Vector<K>, kAtOnce> moved;
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < kAtOnce; ++i)
        moved[i] = hn::Load(d, tile + (first + i) * kLanes<K>);
      for (std::int64_t place = 0; place < std::min(places, first + kAtOnce); ++place) {
        Vector<K> held = hn::Load(d, best + place * kLanes<K>);
#pragma GCC unroll 4
        for (Vector<K>& key : moved) {
          const Vector<K> loser = smaller_lanes(key, held);
          held = larger_lanes(key, held);
          key = loser;
        }
        hn::Store(held, d, best + place * kLanes<K>);
      }
    }
  }

  /// Lists the positions of the keys that are at least `least`, and counts them.
  static HWY_INLINE std::int64_t list_reaching(const K* keys, std::int64_t length, K least,
                                               K* positions, const std::byte* upcoming,
                                               std::int64_t stride) {
    const Tag<K> d;
    std::int64_t count = 0;
    Vector<K> position = hn::Iota(d, 0);
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < length; i += kLanes<K>) {
      prefetch<2>(upcoming, i * stride);
      const auto reaches = hn::Not(hn::Gt(splat<K>(least), hn::LoadU(d, keys + i)));
      count += append_lanes<K>(position, reaches, positions + count);
      position = hn::Add(position, splat<K>(kLanes<K>));
    }
    return count;
  }

  /// Returns a threshold for each row, which at least `places` of that row's keys reach.
  static HWY_NOINLINE Tile<1> thresholds(const StagedRows<K> rows, std::int64_t places) {
    const std::int64_t groups = core::round_up(2 * places, std::max(kLanes<K>, kAtOnce));
    Tile<kMostGroups> maxima{};
    Tile<kMostGroups> in_lanes;
    for (std::int64_t row = 0; row < rows.count; ++row)
      fold_into_groups(rows.keys + row * rows.pitch, rows.length, groups, &maxima[row * groups]);
    transpose_rows<K>(reinterpret_cast<const std::byte*>(maxima.data()), groups * kWidth<K>, groups,
                      reinterpret_cast<std::byte*>(in_lanes.data()), {});
    rank(in_lanes.data(), groups, places, maxima.data());
    Tile<1> least;
    std::copy_n(&maxima[(places - 1) * kLanes<K>], kLanes<K>, least.data());
    return least;
  }

  /// For each row, lists the positions whose keys reach that row's threshold in `least`. Returns
  /// the length of the longest list. Shorter lists are padded to that length with the position just
  /// past the row's end, where run() has stored the lowest possible key. The padding also comes
  /// last in a list, so it loses even a tie with a real element.
  static HWY_INLINE std::int64_t list_candidates(const StagedRows<K> rows, const Tile<1>& least,
                                                 const Upcoming upcoming) {
    std::array<std::int64_t, kLanes<K>> found{};
    for (std::int64_t row = 0; row < rows.count; ++row) {
      found[row] = list_reaching(
          rows.keys + row * rows.pitch, rows.length, least[row], rows.positions + row * rows.pitch,
          beyond(upcoming.first, row * upcoming.lane_stride), upcoming.position_stride);
    }
    const std::int64_t most = *std::max_element(found.begin(), found.end());
    for (std::int64_t row = 0; row < rows.count; ++row) {
      for (std::int64_t i = 0; i < most; i += kLanes<K>)
        hn::StoreU(splat<K>(rows.length), Tag<K>(),
                   rows.positions + row * rows.pitch + std::min(found[row] + i, most));
    }
    return most;
  }

  static HWY_NOINLINE void insert_candidates(const LaneTopK<K> lists, const StagedRows<K> rows,
                                             std::int64_t candidates, InsertKernel<K> insert) {
    constexpr std::int64_t kBatch = 32;
    const auto [keys, positions, pitch, length, count] = rows;
    Tile<kBatch> batch;
    Tile<kMostPlaces> best;
    Tile<kMostPlaces> chosen;
    for (std::int64_t first = 0; first < candidates; first += kBatch) {
      const std::int64_t some = std::min(kBatch, candidates - first);
      for (std::int64_t row = 0; row < count; ++row) {
#pragma GCC unroll 4
        for (std::int64_t i = 0; i < some; ++i)
          batch[i * kLanes<K> + row] = keys[row * pitch + positions[row * pitch + first + i]];
      }
      insert({best.data(), chosen.data(), kLanes<K>, lists.places}, batch.data(), first, some,
             {reinterpret_cast<const std::byte*>(keys), 0, 0});
    }
    for (std::int64_t place = 0; place < lists.places; ++place) {
      std::copy_n(&best[place * kLanes<K>], kLanes<K>, lists.keys + place * lists.lanes);
#pragma GCC unroll 4
      for (std::int64_t row = 0; row < count; ++row) {
        lists.positions[place * lists.lanes + row] =
            positions[row * pitch + chosen[place * kLanes<K> + row]];
      }
    }
  }

  static void run(const LaneTopK<K>& lists, const StagedRows<K>& rows, const Upcoming& upcoming,
                  InsertKernel<K> insert) {
    assert(rows.count <= kLanes<K> && lists.places >= 1 && lists.places <= kMostPlaces);
    for (std::int64_t row = 0; row < rows.count; ++row)
      hn::StoreU(lowest_keys<K>(), Tag<K>(), rows.keys + row * rows.pitch + rows.length);
    const std::int64_t candidates = list_candidates(rows, thresholds(rows, lists.places), upcoming);
    insert_candidates(lists, rows, candidates, insert);
  }
};

template <typename K>
ScreenKernel<K> select_screen_kernel() {
  return Screen<K>::run;
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

template <typename K>
ScreenKernel<K> screen_kernel(Target target) {
  return ARGPEAK_DISPATCH(target, select_screen_kernel<K>)();
}

template ScreenKernel<std::int32_t> screen_kernel(Target);
template ScreenKernel<std::int64_t> screen_kernel(Target);

}  // namespace argpeak::cpu
#endif
