// The vector kernels of peaks and local maxima. They work on a tile of keys as one flat array,
// which has kSpareKeys more at its end.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// How far a key's neighbours lie from it.
struct Stencil {
  static constexpr std::int64_t kMostPairs = 13;

  /// Those that win a tie with it, and those that lose one.
  std::array<std::int32_t, kMostPairs> earlier;
  std::array<std::int32_t, kMostPairs> later;
  std::size_t count = 0;
  /// For find_candidates, if the keys have met other neighbours before: a bit for each that won.
  const std::uint64_t* unbeaten = nullptr;

  void add(std::int64_t to_earlier, std::int64_t to_later) {
    earlier[count] = static_cast<std::int32_t>(to_earlier);
    later[count++] = static_cast<std::int32_t>(to_later);
  }
};

/// Kernels take this many keys at a time, as one word of bits.
inline constexpr std::int64_t kBatchKeys = 64;

/// The key at place p must be above keys[p % period]. They repeat for one more batch.
template <typename K>
struct Thresholds {
  const K* keys;
  std::int32_t period;
};

/// A bit for each key that is at least `least`, and has no higher neighbour.
template <typename K>
struct Marks {
  K least;
  /// A lower neighbour is outside, or a NaN.
  K least_neighbour;
  /// It has neighbours, all lower.
  std::uint64_t* strict;
  /// It has an equal one.
  std::uint64_t* flat;
};

template <typename K>
struct StencilKernels {
  /// Lists the places in [begin, end) whose key is above its threshold and beats its neighbours.
  /// Returns how many there are.
  std::int64_t (*find_candidates)(const K* keys, std::int32_t begin, std::int32_t end,
                                  Thresholds<K> thresholds, const Stencil& stencil,
                                  std::int32_t* places);
  /// Moves `count` keys and their bits `shift` places back. A key becomes the highest of itself and
  /// its neighbours, and keeps its bit if it beats them.
  void (*compare_along)(K* keys, std::int64_t shift, std::int64_t count, const Stencil& stencil,
                        std::uint64_t* unbeaten);
  /// to[i] is the highest of four keys, `step` apart from from[i] on.
  void (*spread)(const K* from, std::int64_t step, std::int64_t count, K* to);
  void (*mark)(const K* keys, std::int64_t count, const Stencil& stencil, const Marks<K>& marks);
};

template <typename K>
StencilKernels<K> stencil_kernels(Target target);

}  // namespace argpeak::cpu
