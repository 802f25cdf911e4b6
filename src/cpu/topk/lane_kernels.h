// The kernel that lanes.cc uses for top-k. It is an insertion sort of many rows at once: each slot
// ("lane") of a SIMD vector keeps a sorted list of its own row's best keys. A "key" is an integer
// that is largest for the best element (core/key.h), and a "place" is one entry of a list.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// The longest list, and so the largest k, that this method takes.
inline constexpr std::int64_t kMostPlaces = 32;

/// The best `places` keys so far of each of `lanes` rows, best first, with their positions in the
/// row. Entry p of row r is at p * lanes + r, so one vector holds the same entry of neighbouring
/// rows.
template <typename K>
struct LaneTopK {
  K* keys;
  K* positions;
  std::int64_t lanes;
  std::int64_t places;
};

/// Where the input elements lie that will be read next. The kernel prefetches them while it works.
struct Upcoming {
  const std::byte* first;
  std::int64_t position_stride;
  std::int64_t lane_stride;
};

/// Offers each row's elements at the positions from `first` to first + count - 1 to that row's
/// list. The key of row r at position first + i is keys[i * lists.lanes + r]. Of equal keys, the
/// one at the earlier position ranks higher.
template <typename K>
using InsertKernel = void (*)(const LaneTopK<K>& lists, const K* keys, std::int64_t first,
                              std::int64_t count, const Upcoming& upcoming);

template <typename K>
InsertKernel<K> insert_kernel(Target target);

}  // namespace argpeak::cpu
