// The kernel that finds the top k of a vector's worth of rows by screening them first: only the
// keys that reach a row's threshold are inserted into its sorted list.
#pragma once

#include <cstdint>

#include "cpu/topk/lane_kernels.h"

namespace argpeak::cpu {

/// The keys of `count` rows, which is at most a vector's lanes, and as much room again for lists of
/// positions. Both arrays have room for a whole vector's worth of rows, `pitch` apart. Each row is
/// followed by kSpareKeys that the kernel may overwrite.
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
