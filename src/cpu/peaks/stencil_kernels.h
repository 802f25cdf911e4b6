// The vector kernels of find_peaks and local_maxima, which compare keys with their neighbours. They
// treat a KeyTile as one flat array, in which each neighbour lies at a fixed offset. They may read
// up to kSpareKeys beyond its end.
#pragma once

#include <array>
#include <cassert>
#include <cstddef>
#include <cstdint>

#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// The offsets from a key to its neighbours, in keys. They come in pairs, one on each side.
struct Stencil {
  /// A 3 x 3 x 3 box has 26 neighbours.
  static constexpr std::int64_t kMostPairs = 13;

  /// An `earlier` neighbour wins a tie with the key, and a `later` one loses it.
  std::array<std::int32_t, kMostPairs> earlier;
  std::array<std::int32_t, kMostPairs> later;
  std::size_t count = 0;
  /// For find_candidates: null, or a bit for each key that has won all its earlier comparisons
  /// along other axes. Only those keys can be candidates.
  const std::uint64_t* unbeaten = nullptr;

  void add(std::int64_t to_earlier, std::int64_t to_later) {
    assert(count < earlier.size());
    earlier[count] = static_cast<std::int32_t>(to_earlier);
    later[count] = static_cast<std::int32_t>(to_later);
    ++count;
  }
};

/// Kernels take this many keys at a time, so that their results fill one word of bits.
inline constexpr std::int64_t kBatchKeys = 64;

/// A threshold for each of `period` interleaved channels: the key at place p must be above keys[p %
/// period]. The array repeats for kBatchKeys more entries, so a batch can be loaded from any of
/// them.
template <typename K>
struct Thresholds {
  const K* keys;
  std::int32_t period;
};

/// The limits and the results of mark(). It marks each key that is at least `least` and has no
/// higher neighbour, in one of two bitmaps.
template <typename K>
struct Marks {
  K least;
  /// A neighbour with a key below this is outside the input or is a NaN, and does not count.
  K least_neighbour;
  /// Gets a bit for each key that has at least one neighbour, and is above them all.
  std::uint64_t* strict;
  /// Gets a bit for each key that equals its highest neighbour, and so is part of a plateau.
  std::uint64_t* flat;
};

template <typename K>
struct StencilKernels {
  /// Lists the places in [begin, end) whose key is above its threshold and beats its neighbours.
  /// Returns how many there are.
  std::int64_t (*find_candidates)(const K* keys, std::int32_t begin, std::int32_t end,
                                  Thresholds<K> thresholds, const Stencil& stencil,
                                  std::int32_t* places);
  /// Replaces each of `count` keys by the highest of itself and its neighbours, and clears its bit
  /// in `unbeaten` unless it beats them. The results are stored `shift` places nearer the front,
  /// where they overwrite only what has been read already.
  void (*compare_along)(K* keys, std::int64_t shift, std::int64_t count, const Stencil& stencil,
                        std::uint64_t* unbeaten);
  /// Sets to[i] to the highest of from[i], from[i + step], from[i + 2 * step] and from[i + 3 *
  /// step].
  void (*spread)(const K* from, std::int64_t step, std::int64_t count, K* to);
  /// Marks the local maxima among `count` keys: see Marks.
  void (*mark)(const K* keys, std::int64_t count, const Stencil& stencil, const Marks<K>& marks);
};

template <typename K>
StencilKernels<K> stencil_kernels(Target target);

}  // namespace argpeak::cpu
