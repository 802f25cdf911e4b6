// The kernel of top-k in lanes: an insertion into a sorted list in each.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/simd/targets.h"

namespace argpeak::cpu {

inline constexpr std::int64_t kMostPlaces = 32;

/// The best so far of `lanes` rows, best first. Place p of row r is at p * lanes + r.
template <typename K>
struct LaneTopK {
  K* keys;
  K* positions;
  std::int64_t lanes;
  std::int64_t places;
};

/// The elements that will be read next, to be prefetched meanwhile.
struct Upcoming {
  const std::byte* first;
  std::int64_t position_stride;
  std::int64_t lane_stride;
};

/// Enters `count` positions from `first` on, each with a key for every lane. Earlier ones win ties.
template <typename K>
using InsertKernel = void (*)(const LaneTopK<K>& lists, const K* keys, std::int64_t first,
                              std::int64_t count, const Upcoming& upcoming);

template <typename K>
InsertKernel<K> insert_kernel(Target target);

}  // namespace argpeak::cpu
