// Questions about where a view's elements lie in memory: how many bytes they span, whether they
// leave gaps, and whether they overlap. A View is an array with a shape and with strides in bytes,
// which may be negative or zero.
#pragma once

#include <cstdint>

#include "argpeak/tensor.h"

namespace argpeak::core {

/// Returns the number of elements in a shape. Throws ValueError for a negative length, or if
/// elements of `width` bytes would take 2^63 bytes or more.
std::int64_t count_elements(const Dims& shape, std::int64_t width);

/// Returns strides without gaps for `shape`, with the axes in the same memory order as the model's.
/// A channels-last model gives channels-last strides, for example.
Dims strides_like(const View& model, const Dims& shape, std::int64_t width);

/// The bytes that a view spans, from the start of its lowest element to the end of its highest.
/// Both fields are offsets from the view's data(), so `begin` is negative if an axis has a negative
/// stride.
struct Extent {
  std::int64_t begin;
  std::int64_t end;
};

/// Returns the bytes that a view spans. The view must not be empty. Throws ValueError if it spans
/// 2^63 bytes or more.
Extent extent_of(const View& view);

/// Whether the elements fill one run of memory that starts at data(), with no gap and no overlap.
bool is_dense(const View& view);

/// Whether two views may share a byte. If this returns false, they certainly do not. For unusual
/// strides it may return true although they do not. The answer is exact for slices, columns and
/// fields of one array.
bool may_overlap(const View& a, const View& b);

/// Whether two elements of one view may share a byte, as they do along an axis of stride 0. If this
/// returns false, they certainly do not. For unusual strides it may return true although they do
/// not.
bool may_overlap_itself(const View& view);

}  // namespace argpeak::core
