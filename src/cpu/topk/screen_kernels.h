// The kernel that finds the top k of several rows, one for each slot ("lane") of a SIMD vector, by
// screening them first. Each row gets a threshold, and only the keys that reach it are inserted
// into the row's sorted list. A "key" is an integer that is largest for the best element
// (core/key.h).
#pragma once

#include <cstdint>

#include "cpu/topk/lane_kernels.h"

namespace argpeak::cpu {

/// The kernel's input: `count` rows of `length` keys, where `count` is at most the number of lanes
/// in a vector. Row r starts at keys + r * pitch, and the kernel may overwrite kSpareKeys entries
/// after the end of each row. `positions` is scratch memory with the same layout. Both arrays must
/// have room for as many rows as a vector has lanes, even if `count` is lower.
template <typename K>
struct StagedRows {
  K* keys;
  K* positions;
  std::int64_t pitch;
  std::int64_t length;
  std::int64_t count;
};

/// Finds each row's best keys and their positions, and puts them in the first `rows.count` lanes of
/// the lists.
template <typename K>
using ScreenKernel = void (*)(const LaneTopK<K>& lists, const StagedRows<K>& rows,
                              const Upcoming& upcoming, InsertKernel<K> insert);

template <typename K>
ScreenKernel<K> screen_kernel(Target target);

}  // namespace argpeak::cpu
