// Where one of find_peaks' methods becomes quicker than another. `scripts/bench --layouts` finds
// the jobs that these figures serve badly. No result depends on them.
#pragma once

#include <cstdint>

#include "cpu/peaks/key_tile.h"

namespace argpeak::cpu {

/// As many as fill a cache line in float32.
inline constexpr std::int64_t kLineChannels = 16;
inline constexpr std::int64_t kShortList = 1000;
/// How far along a signal a crest is compared, at most.
inline constexpr std::int64_t kCrestReach = 4;

/// A volume of many channels, whose tiles leave the cache once they have a halo on every side.
inline bool is_bulky(const Plane& plane) {
  return plane[0].radius > 0 && plane[kChannels].tile >= kLineChannels;
}

/// How far the vectors look where peaks are dense. The more axes, the more of a tile is halo.
inline std::int64_t wide_reach(const Plane& plane) {
  if (is_signal(plane)) return 128;
  if (plane[0].radius > 0 && plane[1].radius > 0 && plane[2].radius > 0) return 2;
  return widest_radius(plane) <= 6 ? 6 : 4;
}

/// Sieving this many keys costs as much as checking one summit in the input.
inline std::int64_t keys_for_a_check(const Plane& plane, std::int64_t k) {
  if (!is_bulky(plane)) return 250;
  // Checks are slow there, but a short list's rising floor soon makes them rare.
  return k <= kShortList ? 128 : 500;
}

/// Not staging this many keys saves as much as one visit to a cell or a crest costs. It is 0 where
/// the channels fill too little of a vector to save anything.
inline std::int64_t keys_for_a_visit(const Plane& plane, std::int64_t width) {
  const core::Loop& channels = plane[kChannels].loop;
  if (covers_cell(plane)) return channels.length >= kLineChannels || !is_signal(plane) ? 120 : 0;
  if (channels.length < (is_bulky(plane) ? 1 : 2) * kLineChannels || channels.step.input != width)
    return 0;
  // These crests need no check, and nor would a staged volume's summits.
  if (is_signal(plane) && plane[2].radius <= kCrestReach) return 30;
  return plane[0].radius > 0 && widest_radius(plane) == 1 ? 400 : 200;
}

/// Beyond this, a check is quicker by the cells than by the elements.
inline std::int64_t reach_without_cells(const Plane& plane) {
  if (is_signal(plane)) return plane[kChannels].tile < kLineChannels ? wide_reach(plane) : 24;
  return plane[1].radius < 2 || plane[2].radius < 2 ? INT64_MAX : 2;
}

}  // namespace argpeak::cpu
