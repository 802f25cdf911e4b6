// The one kernel behind all tiles. For each of many vectors, it folds a list of taps into their
// winners. Offsets are in bytes.
//
// A position is how far a winner's index lies from its window's origin. Scratch memory holds
// winners, and their positions at a fixed distance.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/key.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// The kernel works on this many vectors side by side.
inline constexpr std::int64_t kSideBySide = 4;

/// One part of where a vector is read and written. Its place is the sum of two.
struct Place {
  std::int64_t from;
  std::int64_t values;
  std::int64_t indices;
  std::int64_t origin;
  /// In Fold::lane_origins.
  std::int32_t lanes;
  /// Some of its taps are padding in some lanes.
  bool is_edge;
  /// It starts a cache line.
  bool prefetches;
};

struct Tap {
  std::int64_t offset;
  /// The part of the offset that runs along the row.
  std::int64_t column;
  std::int64_t position;
};

enum class Sink : std::uint8_t {
  scratch,
  shifted,  ///< Scratch, with the origins added to the positions.
  picked,   ///< Scratch, with only the lanes that start a window, closed up. It overruns forwards.
  outputs,
};

/// The shuffle that closes up the picked lanes.
struct Picking {
  /// For 4- and 8-byte lanes, their numbers. For narrower ones, those of bytes in each 16-byte
  /// block.
  std::array<std::byte, kMaxVectorBytes> order;
  /// Where each block goes.
  std::array<std::int64_t, kMaxVectorBytes / 16> offsets;
};

struct Fold {
  /// Each kSideBySide of `groups` go through all of `walk`. Only the walk has edges.
  std::span<const Place> groups;
  std::span<const Place> walk;
  /// Of equals, the one listed first wins.
  std::span<const Tap> taps;
  /// The offsets of taps that no earlier vector has read, which are worth prefetching.
  std::span<const std::int64_t> fresh;
  /// Laid out as a row of the input: all ones in it, and zeros in its padding.
  const std::byte* inside;
  /// What each lane adds to its origin, or null.
  const std::byte* lane_origins;
  const Picking* picking;
  /// How many of a vector's lanes are outputs.
  std::int64_t lanes;
  /// The half of scratch memory that it reads, or -1 for the input. It writes to the other, or to
  /// 0.
  int source;
  /// A tap is every second element of two vectors.
  bool takes_evens;
  Sink sink;
};

struct FoldMemory {
  const std::byte* from;
  /// From a winner in scratch memory to its position.
  std::int64_t to_positions;
  /// The outputs, or the two arrays of scratch memory.
  std::byte* values;
  std::byte* indices;
  /// 0 for none.
  std::int64_t index_width;
  std::int64_t origin;
  /// From this tile to the next, in the input and the two outputs.
  std::array<std::int64_t, 3> ahead;
};

/// With float compares, returns false if a zero may have the wrong sign.
using FoldKernel = bool (*)(const Fold& fold, const FoldMemory& memory, const core::KeyRule& rule);

struct FoldChoice {
  /// Of an integer or a float.
  const core::KeyRule& rule;
  bool as_floats;
  bool with_indices;
};

/// Each for adjacent elements, then for evens.
std::array<FoldKernel, 2> input_folds(Target target, const FoldChoice& choice);
std::array<FoldKernel, 2> scratch_folds(Target target, const FoldChoice& choice);

}  // namespace argpeak::cpu
