// Where a view's elements lie in memory.
#pragma once

#include <cstdint>

#include "argpeak/tensor.h"

namespace argpeak::core {

/// Throws ValueError for a negative length, or a size in bytes that does not fit 63 bits.
std::int64_t count_elements(const Dims& shape, std::int64_t width);

/// Dense strides for `shape` with the axes in the same memory order as the model's.
Dims strides_like(const View& model, const Dims& shape, std::int64_t width);

/// The bytes from a view's lowest to its highest element, as offsets from data().
struct Extent {
  std::int64_t begin;
  std::int64_t end;
};

/// For a view that is not empty. Throws ValueError if an offset does not fit 63 bits.
Extent extent_of(const View& view);

/// Whether the elements fill the bytes from the first one on, each once.
bool is_dense(const View& view);

/// False only if no byte is in both views. Exact for slices, columns and fields of one array.
bool may_overlap(const View& a, const View& b);

/// False only if each element has bytes of its own.
bool may_overlap_itself(const View& view);

}  // namespace argpeak::core
