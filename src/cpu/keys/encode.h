// The kernels that turn elements into keys. Those are widened to K, which is int32_t or int64_t.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "core/key.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

template <typename T>
using WideKey = std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>;

/// Rows of adjacent elements. Bytes up to `end` may be read.
struct DenseRows {
  const std::byte* first;
  std::int64_t length;
  std::int64_t count;
  std::int64_t stride;
  const std::byte* end;
  /// How far on to prefetch, if not 0.
  std::int64_t ahead = 0;
};

template <typename K>
struct EncodeKernels {
  /// Each row's keys go `pitch` after those of the last.
  void (*encode)(const core::KeyRule& rule, const DenseRows& rows, K* keys, std::int64_t pitch);
  /// The best key of each row. Their length is a multiple of kMaxVectorBytes in bytes.
  void (*best_of_rows)(const core::KeyRule& rule, const DenseRows& rows, K* keys);
};

template <typename K>
EncodeKernels<K> encode_kernels(Target target, const core::KeyRule& rule);

}  // namespace argpeak::cpu
