// The arguments of the fold kernel (fold-inl.h), which does the comparisons for the general pooling
// methods. A tile is a block of neighbouring windows that one thread pools at a time. A tile is
// pooled in one or more passes, such as one along the rows and one down the columns, and each pass
// is one or more folds.
//
// A tap is one element of a window, and to fold taps is to find the best of them, the winner. The
// kernel knows nothing of a window's geometry. It is given a list of places and a list of taps. For
// each place it loads a SIMD vector at every tap's offset, keeps the best in each lane (vector
// element), and stores those winners. All offsets are in bytes.
//
// A winner's index is the sum of two parts: an origin, which depends on the window, and a position,
// which depends on the tap within the window. A pass that is not the last writes its winners to
// scratch memory, and their positions to a parallel array a fixed distance further on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/key.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// The kernel folds this many vectors at once. Their comparisons do not depend on each other, so
/// the processor can overlap them.
inline constexpr std::int64_t kSideBySide = 4;

/// The offsets at which one vector of windows is read (`from`) and its values and indices are
/// written, and the origin of its indices. The kernel adds a Place from Fold::groups to one from
/// Fold::walk, field by field. So, for example, 8 rows of 10 vectors need 8 + 10 list entries
/// rather than 80.
struct Place {
  std::int64_t from;
  std::int64_t values;
  std::int64_t indices;
  std::int64_t origin;
  /// The offset of this vector's entries in Fold::lane_origins.
  std::int32_t lanes;
  /// Whether any lane of this vector has a tap in the padding to the left or right of the row.
  bool is_edge;
  /// Whether to prefetch here. Where several vectors share a cache line, only one of them does.
  bool prefetches;
};

struct Tap {
  std::int64_t offset;
  /// The horizontal part of `offset`, without the steps to other rows. The kernel uses it to look
  /// the tap up in Fold::inside.
  std::int64_t column;
  std::int64_t position;
};

/// Where a fold stores its winners.
enum class Sink : std::uint8_t {
  scratch,
  shifted,  ///< Scratch memory, with each window's origin added to its position.
  /// Scratch memory, but only for some lanes. For a stride that loads cannot follow, the kernel
  /// pools a window at every column. It then picks the lanes at which a real window starts, and
  /// packs them together. The store may write garbage after the packed lanes.
  picked,
  outputs,
};

/// The shuffle that packs the picked lanes together, for Sink::picked.
struct Picking {
  /// For lanes of 4 or 8 bytes, this lists the numbers of the lanes to keep. Lanes of 1 or 2 bytes
  /// can be shuffled only within 16-byte blocks, so for those it lists, block by block, the numbers
  /// of the bytes to keep.
  std::array<std::byte, kMaxVectorBytes> order;
  /// For lanes of 1 or 2 bytes: the offset at which each shuffled 16-byte block is stored, so that
  /// its kept bytes follow those of the block before.
  std::array<std::int64_t, kMaxVectorBytes / 16> offsets;
};

struct Fold {
  /// The kernel folds one vector for every pair of an entry of `groups` and an entry of `walk`. It
  /// takes kSideBySide entries of `groups` at a time, and goes through all of `walk` with them. It
  /// reads Place::is_edge only from `walk`.
  std::span<const Place> groups;
  std::span<const Place> walk;
  /// Of taps with equal elements, the one that is listed first wins.
  std::span<const Tap> taps;
  /// The offsets at which to prefetch. They are those of the taps that earlier windows do not
  /// cover, because the other taps are in the cache already.
  std::span<const std::int64_t> fresh;
  /// A mask that tells real elements from padding, for the places with `is_edge`. It is laid out
  /// like one row of the input: all bits are set within the row, and there are zeros before and
  /// after it. So a load from the mask at a tap's column shows which lanes are real.
  const std::byte* inside;
  /// A Place has one origin for its whole vector, but each lane has a different window or channel.
  /// This table holds the difference for each lane, which the kernel adds to the lane's position.
  /// It is null if there is nothing to add.
  const std::byte* lane_origins;
  const Picking* picking;
  /// The number of lanes that hold real results. It is less than a full vector if there are too few
  /// windows or channels to fill one.
  std::int64_t lanes;
  /// What the fold reads: -1 for the input, or 0 or 1 for that half of scratch memory. A fold that
  /// writes scratch memory uses the half that it does not read, or half 0 if it reads the input.
  int source;
  /// Whether the kernel loads two vectors for each tap and keeps their even-numbered elements,
  /// which gives that tap of neighbouring windows at stride 2.
  bool takes_evens;
  Sink sink;
};

struct FoldMemory {
  const std::byte* from;
  /// The bytes from a winner in scratch memory to its position.
  std::int64_t to_positions;
  /// Where the fold writes: either the two outputs, or the winners and positions in scratch memory.
  std::byte* values;
  std::byte* indices;
  /// The size of an index in bytes, or 0 if no indices are wanted.
  std::int64_t index_width;
  std::int64_t origin;
  /// How many bytes ahead to prefetch: in the input, the values and the indices, in that order.
  std::array<std::int64_t, 3> ahead;
};

/// Runs one fold. Float instructions may treat -0 and +0 as equal, so a kernel that uses them
/// returns false if a zero in the result may have the wrong sign. The caller must then pool the
/// tile again with a kernel that compares exact integer keys (core/key.h).
using FoldKernel = bool (*)(const Fold& fold, const FoldMemory& memory, const core::KeyRule& rule);

struct FoldChoice {
  /// The rule's kind must be `integer` or `floating`.
  const core::KeyRule& rule;
  bool as_floats;
  bool with_indices;
};

/// input_folds() returns the kernels that read the input, and scratch_folds() those that read an
/// earlier pass's winners. In each pair, the first kernel is for a fold without `takes_evens`, and
/// the second for a fold with it.
std::array<FoldKernel, 2> input_folds(Target target, const FoldChoice& choice);
std::array<FoldKernel, 2> scratch_folds(Target target, const FoldChoice& choice);

}  // namespace argpeak::cpu
