// The one kernel that pools every tile, and the lists that drive it.
//
// A tap is one element of a window, and to fold taps is to find the best of them. The kernel knows
// nothing of a window's geometry. It is given a list of places and a list of taps. For each place
// it loads a vector at every tap's offset, keeps the best in each lane, and stores those winners.
// All offsets are in bytes.
//
// A winner's index is an origin, which belongs to its window, plus a position, which belongs to its
// tap. Between passes, scratch memory holds the winners, and their positions a fixed distance
// further on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/key.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// The kernel works on this many vectors at once, so that their comparisons can overlap in time.
inline constexpr std::int64_t kSideBySide = 4;

/// Where a vector is read (`from`) and where its values and indices are written. Each real place is
/// the sum of two of these, one from Fold::groups and one from Fold::walk, which keeps the lists
/// short.
struct Place {
  std::int64_t from;
  std::int64_t values;
  std::int64_t indices;
  std::int64_t origin;
  /// The offset of this vector's entries in Fold::lane_origins.
  std::int32_t lanes;
  /// Whether some of this vector's taps lie in the padding, in some lanes.
  bool is_edge;
  /// Whether to prefetch here. Where several vectors share a cache line, only one of them does.
  bool prefetches;
};

struct Tap {
  std::int64_t offset;
  /// The part of `offset` that runs along the row, which is the tap's offset in Fold::inside.
  std::int64_t column;
  std::int64_t position;
};

/// Where a fold stores its winners.
enum class Sink : std::uint8_t {
  scratch,
  shifted,  ///< Scratch memory, with each window's origin added to its position.
  /// Scratch memory, for only the lanes at which a window starts, packed together. The store may
  /// write garbage beyond them.
  picked,
  outputs,
};

/// The shuffle that packs the picked lanes together, for Sink::picked.
struct Picking {
  /// For lanes of 4 or 8 bytes, the numbers of the picked lanes. Narrower lanes can be shuffled
  /// only within 16-byte blocks, so for those it has the numbers of the picked bytes in each block.
  std::array<std::byte, kMaxVectorBytes> order;
  /// For narrow lanes, the offset at which each shuffled block is stored.
  std::array<std::int64_t, kMaxVectorBytes / 16> offsets;
};

struct Fold {
  /// The kernel takes kSideBySide of `groups` at a time, and moves them together through all of
  /// `walk`. Only the places of `walk` can be at an edge.
  std::span<const Place> groups;
  std::span<const Place> walk;
  /// Of taps with equal elements, the one that is listed first wins.
  std::span<const Tap> taps;
  /// The offsets of taps that no earlier vector has read, which are worth prefetching.
  std::span<const std::int64_t> fresh;
  /// A mask that tells elements from padding. It is laid out as a row of the input, with all bits
  /// set within the row, and zeros on both sides.
  const std::byte* inside;
  /// A table of what each lane adds to its position, as its window or channel differs from the
  /// first lane's. It is null if there is nothing to add.
  const std::byte* lane_origins;
  const Picking* picking;
  /// How many of a vector's lanes are outputs.
  std::int64_t lanes;
  /// Which half of scratch memory the fold reads, 0 or 1, or -1 if it reads the input. Unless it
  /// writes the outputs, it writes to the other half, or to half 0 after the input.
  int source;
  /// Whether each tap is loaded as every second element of two vectors, for a stride of 2.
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
  /// How far ahead to prefetch, in the input and in each of the two outputs.
  std::array<std::int64_t, 3> ahead;
};

/// Runs one fold. A kernel that compares with float instructions returns false if a winning zero
/// may have the wrong sign, and the tile must then be done again with keys.
using FoldKernel = bool (*)(const Fold& fold, const FoldMemory& memory, const core::KeyRule& rule);

struct FoldChoice {
  /// The rule's kind must be `integer` or `floating`.
  const core::KeyRule& rule;
  bool as_floats;
  bool with_indices;
};

/// These return the kernels that read the input, and those that read scratch memory. In each pair,
/// the second is for a fold with `takes_evens`.
std::array<FoldKernel, 2> input_folds(Target target, const FoldChoice& choice);
std::array<FoldKernel, 2> scratch_folds(Target target, const FoldChoice& choice);

}  // namespace argpeak::cpu
