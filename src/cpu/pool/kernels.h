// The pooling kernels. Offsets and strides are in bytes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/arithmetic.h"
#include "core/key.h"
#include "cpu/targets.h"

namespace argpeak::cpu {

/// Kernels may read and write this far past the end of a scratch buffer's contents.
inline constexpr std::int64_t kOverrun = 8 * kMaxVectorBytes;

/// Of taps with equal keys, the one listed first wins.
struct Tap {
  std::int64_t offset;
  std::int64_t position;
  /// The tap is itself a winner, whose own position is added.
  bool is_folded = false;
  /// No earlier window has read the tap, so it is worth prefetching.
  bool is_new = false;
};

/// What the keys that a kernel turned into values could not tell.
struct Surprises {
  bool nan = false;
  /// Among FloatKey's keys, so a zero of the other sign may have been passed over.
  bool negative_zero = false;
  /// A key as low as padding.
  bool lowest = false;
};

/// Windows of one shape along a row, over adjacent channels that fill a vector.
struct ChannelRun {
  const std::byte* input;
  std::int64_t input_stride;
  std::int64_t windows;
  std::int64_t channels;
  std::span<const Tap> taps;
  std::byte* values;
  std::int64_t values_stride;
  /// Dense, as wide as the elements. All ones where every element was omitted.
  std::byte* positions;
  /// How far ahead of new taps to prefetch.
  std::int64_t lookahead;
};

using ChannelKernel = Surprises (*)(const ChannelRun& run, const core::KeyRule& rule);
ChannelKernel channel_kernel(Target target, const core::KeyRule& rule, bool as_floats,
                             bool with_indices);

/// Rows of at least a vector of adjacent windows, whose first of equals wins. Whole vectors are
/// read, padding included, so they must lie within the input's extent.
struct RowRun {
  /// At the first window's first column, in its first row that is not padding.
  const std::byte* input;
  std::int64_t input_stride;
  std::int64_t rows;
  std::int64_t windows;
  /// One for each of a window's rows.
  std::span<const Tap> taps;
  /// From one column of a window to the next.
  std::int64_t position_step;
  /// For each column, the windows in which it is not padding. At most a vector at either end lack
  /// it.
  std::array<core::Range, 4> inside;
  std::byte* values;
  std::int64_t values_stride;
  /// As in ChannelRun.
  std::byte* positions;
};

using RowKernel = Surprises (*)(const RowRun& run, const core::KeyRule& rule);

struct RowShape {
  std::int64_t columns;
  std::int64_t stride;
  bool with_indices;
};

/// Null if there is none for the shape and the type.
RowKernel row_kernel(Target target, const core::KeyRule& rule, bool as_floats,
                     const RowShape& shape);

/// `count` runs of `length` adjacent elements, from one buffer to another.
struct Runs {
  const std::byte* from;
  std::int64_t from_stride;
  std::byte* to;
  std::int64_t to_stride;
  std::int64_t count;
  std::int64_t length;
};

/// Rows of the input become dense rows of keys, with the lowest key before and after.
struct Staging {
  /// `length` counts slots, each of `channels` elements.
  Runs rows;
  std::int64_t slot_stride;
  std::int64_t channels;
  /// At least `channels`: a slot's keys, of which the rest are arbitrary.
  std::int64_t slot_keys;
  std::int64_t channel_stride;
  std::int64_t padding_before;
  const std::byte* input_end;
  std::int64_t lookahead;
};

/// The quick way to stage rows of adjacent elements: all 1, 2 or 4 phases at once. Whole vectors
/// are read from the first slot on, padding included, so they must lie within the input's extent.
struct Splitting {
  /// `length` counts one phase's keys, padding included.
  Runs rows;
  std::int64_t phases;
  std::int64_t phase_stride;
  /// The keys that are not padding, which is at most a vector before and two after.
  std::array<core::Range, 4> inside;
  std::int64_t lookahead;
};

struct TileKernels {
  /// As `stage`.
  bool (*split)(const Splitting& splitting, const core::KeyRule& rule);
  /// Returns true if a float's key lost the sign of a zero.
  bool (*stage)(const Staging& staging, const core::KeyRule& rule);
  void (*pad)(std::byte* keys, std::int64_t bytes);
  /// Keys become values. A zero comes out positive if zeros tie, and a NaN plain.
  Surprises (*decode)(const Runs& runs, const core::KeyRule& rule);
};

TileKernels tile_kernels(Target target, const core::KeyRule& rule, bool as_floats);

/// Element i at `to` becomes the best of element i at each tap. Taps lie at or after `to`, or
/// wholly before it.
struct Fold {
  std::int64_t to;
  std::int64_t bytes;
  std::span<const Tap> taps;
};

/// Memory that will be needed soon. Folds leave the bus idle, so they prefetch it as they go.
struct Upcoming {
  const std::byte* base;
  std::int64_t next;
  /// For each kOverrun bytes folded.
  std::int64_t lines;
};

/// The next tile's input, and this one's values and indices.
using Prefetches = std::array<Upcoming, 3>;

/// Without indices, `positions` is null.
using FoldKernel = void (*)(const Fold& fold, std::byte* keys, std::byte* positions,
                            Prefetches& prefetches);
FoldKernel fold_kernel(Target target, std::int64_t width, bool as_floats, bool with_indices);

/// Element i of run r gets the index base + r * base_step + offsets[i] + its unsigned position.
struct Numbering {
  std::int64_t base;
  std::int64_t base_step;
  const std::int64_t* offsets;
};

using IndexKernel = void (*)(const Runs& positions, const Numbering& numbering);
IndexKernel index_kernel(Target target, std::int64_t position_width, std::int64_t index_width);

/// Converts signed integers from one width to another.
using ResizeKernel = void (*)(const std::byte* from, std::byte* to, std::int64_t count);
ResizeKernel resize_kernel(Target target, std::int64_t from_width, std::int64_t to_width);

}  // namespace argpeak::cpu
