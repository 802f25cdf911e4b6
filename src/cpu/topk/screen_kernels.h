// The kernel that screens rows before their insertion in lanes.
#pragma once

#include <cstdint>

#include "cpu/topk/lane_kernels.h"

namespace argpeak::cpu {

/// The keys of up to a vector's worth of rows, and as much room again. Both have the whole vector's
/// rows, `pitch` apart, each with kSpareKeys to spare.
template <typename K>
struct StagedRows {
  K* keys;
  K* positions;
  std::int64_t pitch;
  std::int64_t length;
  std::int64_t count;
};

/// Fills the first `rows.count` lanes of the lists.
template <typename K>
using ScreenKernel = void (*)(const LaneTopK<K>& lists, const StagedRows<K>& rows,
                              const Upcoming& upcoming, InsertKernel<K> insert);

template <typename K>
ScreenKernel<K> screen_kernel(Target target);

}  // namespace argpeak::cpu
