// A KeyTile holds a block (tile) of the input as a dense array of keys, so that SIMD code can
// compare each element with its neighbours when it searches for peaks. A key is an integer made
// from an element so that the better element has the larger key (core/key.h).
//
// The tile is surrounded by a halo, a border that holds the keys of the neighbouring elements.
// Where the halo lies outside the input it holds the lowest key, so the kernels need no special
// case for edges. A place is a key's index in the array, and a pitch is the number of places from
// one key to the next along an axis. A plane is the line, image or volume that is searched, and a
// pixel is all of the tile's channels at one spatial point.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>

#include "core/arithmetic.h"
#include "core/select_plan.h"
#include "cpu/keys/reader.h"
#include "cpu/peaks/stencil_kernels.h"
#include "cpu/simd/scratch.h"

namespace argpeak::cpu {

/// A tile has three spatial axes, and a fourth for channels that lie side by side in memory.
inline constexpr std::size_t kTileAxes = 4;
inline constexpr std::size_t kChannels = 3;
using Point = std::array<std::int64_t, kTileAxes>;
using TileBox = std::array<core::Range, kTileAxes>;

struct PlaneAxis : core::PeakAxis {
  /// The length of a tile along this axis.
  std::int64_t tile = 1;

  std::int64_t tiles() const { return core::divide_up(loop.length, tile); }

  /// Widens a range on both sides by `reach` or by the window's radius, whichever is less, but not
  /// beyond the ends of the axis.
  core::Range around(core::Range range, std::int64_t reach) const {
    const std::int64_t most = std::min(radius, reach);
    return {std::max<std::int64_t>(range.begin - most, 0),
            range.end + std::min(most, loop.length - range.end)};
  }
};

using Plane = std::array<PlaneAxis, kTileAxes>;

/// Whether the plane is a single row.
inline bool is_signal(const Plane& plane) { return plane[1].loop.length == 1; }

inline std::int64_t widest_radius(const Plane& plane) {
  return std::max({plane[0].radius, plane[1].radius, plane[2].radius});
}

template <typename Visit>
void for_each_point_in(const TileBox& box, const Visit& visit) {
  for (std::int64_t z = box[0].begin; z < box[0].end; ++z) {
    for (std::int64_t y = box[1].begin; y < box[1].end; ++y) {
      for (std::int64_t x = box[2].begin; x < box[2].end; ++x) {
        for (std::int64_t c = box[3].begin; c < box[3].end; ++c) visit(Point{z, y, x, c});
      }
    }
  }
}

[[gnu::always_inline]] inline core::Offsets offsets_in(const Plane& plane, core::Offsets origin,
                                                       const Point& point) {
  for (std::size_t a = 0; a < kTileAxes; ++a) origin.add(plane[a].loop.step, point[a]);
  return origin;
}

inline TileBox tile_at(const Plane& plane, const Point& corner) {
  TileBox box;
  for (std::size_t a = 0; a < kTileAxes; ++a)
    box[a] = {corner[a], std::min(corner[a] + plane[a].tile, plane[a].loop.length)};
  return box;
}

template <typename K>
class KeyTile {
 public:
  static constexpr K kLowest = std::numeric_limits<K>::min();
  /// The number of keys in one cache line. Long rows are padded to a multiple of this, so that each
  /// starts on a cache line, because a vector load that spans two lines takes twice as long.
  static constexpr std::int64_t kLineKeys = kCacheLine / std::int64_t{sizeof(K)};

  /// Along each axis, the halo is as wide as the window's radius, but at most `reach`. Memory is
  /// allocated for `copies` arrays of the tile's size, copy_pitch() keys apart. The first array
  /// holds the keys, and the caller may use any others as scratch memory.
  KeyTile(const core::SearchPlan& plan, const Plane& plane, std::int64_t reach, int copies,
          Target target)
      : reader_(plan.input, *plan.key, target), plane_(plane), width_(plan.input.width) {
    // A row is padded to a multiple of `row_unit`, which is a whole number of cache lines and also
    // of pixels. The latter ensures that a key's place modulo the number of channels is still its
    // channel.
    const std::int64_t row_unit = std::lcm(kLineKeys, plane[kChannels].tile);
    // Rows of up to this many units are not padded, because the padding would be too large a share.
    constexpr std::int64_t kMostUnpaddedUnits = 4;
    for (std::size_t a = kTileAxes; a-- > 0;) {
      halo[a] = std::min(plane[a].radius, reach);
      pitches[a] = size;
      size *= plane[a].tile + 2 * halo[a];
      if (a == 2 && size > kMostUnpaddedUnits * row_unit) size = core::round_up(size, row_unit);
    }
    const std::span<K> room = memory_.aligned_list<K>(copies * copy_pitch() + 2 * kSpareKeys);
    keys = room.data() + kSpareKeys;
  }

  std::int64_t copy_pitch() const { return core::round_up(size, kLineKeys) + kSpareKeys; }

  /// Returns the offsets from a key to its immediate neighbours, including the diagonal ones.
  Stencil touching() const {
    TileBox steps;
    for (std::size_t a = 0; a < kTileAxes; ++a)
      steps[a] = {halo[a] > 0 ? -1 : 0, halo[a] > 0 ? 2 : 1};
    Stencil stencil;
    for_each_point_in(steps, [&](const Point& step) {
      if (offsets_in(plane_, {}, step).ordinal < 0) stencil.add(offset_of(step), -offset_of(step));
    });
    return stencil;
  }

  /// Fills the array with the keys of the elements in `wanted` and in its halo. `origin` gives the
  /// start of their plane in the input. All the places between them are set to the lowest key.
  void stage(const core::Offsets& origin, const TileBox& wanted) {
    box = wanted;
    shift = 0;
    TileBox all;
    Point last;
    for (std::size_t a = 0; a < kTileAxes; ++a) {
      all[a] = plane_[a].around(box[a], halo[a]);
      last[a] = box[a].end - 1 + halo[a];
    }
    K* padded = keys;
    for (std::int64_t z = all[0].begin; z < all[0].end; ++z) {
      const Point first{z, all[1].begin, all[2].begin, all[3].begin};
      K* row = &keys[place_of(first)];
      read(offsets_in(plane_, origin, first), all, row);
      for (std::int64_t y = 0; y < all[1].size(); ++y, row += pitches[1]) {
        while (padded != row) *padded++ = kLowest;
        padded += all[2].size() * pitches[2];
      }
    }
    std::fill(padded, std::max(padded, &keys[place_of(last) + 1]), kLowest);
  }

  /// Returns the index in `keys` of the element that has these coordinates in the plane.
  std::int32_t place_of(Point point) const {
    for (std::size_t a = 0; a < kTileAxes; ++a) point[a] -= box[a].begin - halo[a];
    return static_cast<std::int32_t>(offset_of(point) - shift);
  }

  Point halo{};
  Point pitches{};
  std::int64_t size = 1;
  /// The tile's keys. There is room for a kernel to read up to kSpareKeys keys before and after
  /// each of the `copies` arrays.
  K* keys;
  /// The box that stage() read last, without its halo.
  TileBox box{};
  /// Each pass of SeparableWindow (separable_window.h) stores its results nearer the front of
  /// `keys` than the keys that it read. This is the total distance since stage(), which place_of()
  /// subtracts.
  std::int64_t shift = 0;

 private:
  std::int64_t offset_of(const Point& step) const {
    return step[0] * pitches[0] + step[1] * pitches[1] + step[2] * pitches[2] + step[3];
  }

  void read(const core::Offsets& first, const TileBox& all, K* to) {
    const core::Loop rows{all[1].size(), plane_[1].loop.step};
    const core::Loop pixels{all[2].size(), plane_[2].loop.step};
    const core::Loop channels{all[3].size(), plane_[3].loop.step};
    if (pitches[2] == 1) return reader_.read(first, pixels, rows, to, pitches[1]);
    if (channels.length == pitches[2] && channels.step.input == width_ &&
        pixels.step.input == channels.length * width_)
      return reader_.read(first, {pixels.length * channels.length, channels.step}, rows, to,
                          pitches[1]);
    // By default the reader prefetches further along the row that it is reading. If the tile's rows
    // are short, that memory is outside the tile, so the reader is told to prefetch the tile's next
    // row instead.
    constexpr std::int64_t kShortRowPixels = 80;
    const std::int64_t ahead =
        rows.length > 1 && pixels.length <= kShortRowPixels ? rows.step.input : 0;
    for (std::int64_t y = 0; y < rows.length; ++y)
      reader_.read(first.moved(rows.step, y), channels, pixels, to + y * pitches[1], pitches[2],
                   ahead);
  }

  KeyReader<K> reader_;
  Arena memory_;
  Plane plane_;
  std::int64_t width_;
};

}  // namespace argpeak::cpu
