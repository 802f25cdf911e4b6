// The SIMD kernels of find_peaks and local_maxima, which compare keys with their neighbours. A key
// is an integer made from an element so that the better element has the larger key (core/key.h).
//
// The kernels treat a block of keys (a KeyTile, key_tile.h) as one flat array, and a place is an
// index into that array. Each neighbour of a key then lies at a fixed offset, and the list of those
// offsets is called a stencil. A kernel may read up to kSpareKeys keys beyond the array's end.
#pragma once

#include <array>
#include <cassert>
#include <cstddef>
#include <cstdint>

#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// The offsets from a key to its neighbours, counted in keys. There are `count` pairs, earlier[n]
/// and later[n], which lie on opposite sides of the key.
struct Stencil {
  /// The largest stencil is a 3 x 3 x 3 box, whose centre has 26 neighbours, or 13 pairs.
  static constexpr std::int64_t kMostPairs = 13;

  /// To beat its neighbours, a key must be above each `earlier` one, and at least equal to each
  /// `later` one. So of two equal neighbouring keys, only one can win.
  std::array<std::int32_t, kMostPairs> earlier;
  std::array<std::int32_t, kMostPairs> later;
  std::size_t count = 0;
  /// Only find_candidates() reads this. If it is not null, it has one bit for each place, which
  /// compare_along() has left set if that key beat its neighbours along the other axes. A key whose
  /// bit is clear cannot be a candidate.
  const std::uint64_t* unbeaten = nullptr;

  void add(std::int64_t to_earlier, std::int64_t to_later) {
    assert(count < earlier.size());
    earlier[count] = static_cast<std::int32_t>(to_earlier);
    later[count] = static_cast<std::int32_t>(to_later);
    ++count;
  }
};

/// The kernels work on a batch of this many keys at a time, so that one bit for each key fills a
/// 64-bit word.
inline constexpr std::int64_t kBatchKeys = 64;

/// One threshold for each of `period` interleaved channels. The key at place p must be above keys[p
/// % period]. The array goes on to repeat the thresholds for kBatchKeys more entries, so that the
/// thresholds of a whole batch can be loaded starting at any channel.
template <typename K>
struct Thresholds {
  const K* keys;
  std::int32_t period;
};

/// The arguments and results of mark(). That kernel finds each key that is at least `least` and has
/// no higher neighbour, and sets the key's bit in either `strict` or `flat`.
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
  /// For each i below `count`, compares keys[i + shift] with its neighbours, and stores the highest
  /// of them all in keys[i]. Bit i of `unbeaten` becomes the old bit i + shift if that key beat its
  /// neighbours, and 0 otherwise. Moving the results `shift` places towards the front lets the
  /// kernel work in place: it overwrites only keys that it has finished reading.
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
