// Finds the peaks of one tile. Where few keys reach the threshold, vectors compare each with those
// that touch it. Where many do, they compare it with the maxima of a small window, one axis at a
// time. A wide window starts from cells. Those that remain go to WindowCheck.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>
#include <vector>

#include "cpu/peaks/key_tile.h"
#include "cpu/peaks/window_check.h"
#include "cpu/select/shortlist.h"

namespace argpeak::cpu {

template <typename K>
class PeakTiles {
 public:
  PeakTiles(const core::PeakPlan& plan, const Plane& plane, Target target)
      : plan_(plan),
        plane_(plane),
        target_(target),
        kernels_(peak_kernels<K>(target)),
        narrow_(plan, plane, 1, 1, target),
        touching_(narrow_.touching()),
        check_(plan, plane_, narrow_.reader, target),
        near_(plane[0].radius > 0 && plane[1].radius > 0 && plane[2].radius > 0 ? 2 : kNear) {}

  /// The plane starts at `origin`, and the tile at `corner` within it. There is one list for all
  /// the tile's channels, or one for each.
  void search(const core::Offsets& origin, const Point& corner, std::span<Shortlist<K>> lists) {
    origin_ = origin;
    first_channel_ = corner[kChannels];
    lists_ = lists;
    check_.move_to(origin, first_channel_);
    const TileBox box = tile_at(plane_, corner);
    if (plan_.least_key == kLowest) offer_lowest(box);
    if (check_.cells && std::min(plane_[1].radius, plane_[2].radius) >= Cells<K>::kCoveringRadius)
      return search_cells(*check_.cells, box);

    std::int64_t count = 0;
    if (!is_dense_) {
      count = find_summits(narrow_, corner);
      // A check in the input costs as much as spreading a few hundred keys.
      is_dense_ = check_.widest > 1 && count * 250 > narrow_.size;
      if (!is_dense_) return offer_summits(narrow_, count);
      count = 0;
    }
    KeyTile<K>& wide =
        wide_ ? *wide_ : wide_.emplace(plan_, in_wide_bundles(), near_, kWideCopies, target_);
    for (Point part = corner; part[kChannels] < box[kChannels].end;
         part[kChannels] += wide.pitches[2]) {
      const std::int64_t found = find_summits(wide, part);
      offer_summits(wide, found);
      count += found;
    }
    is_dense_ = count * 500 > narrow_.size;
  }

 private:
  static constexpr K kLowest = KeyTile<K>::kLowest;
  static constexpr std::int64_t kNear = 4;
  /// The keys; for each axis, the maxima on one side; and for two, those on both.
  static constexpr int kWideCopies = 6;

  /// With more channels, the wide tile's copies would outgrow the second-level cache.
  Plane in_wide_bundles() const {
    Plane plane = plane_;
    if (plane[kChannels].tile >= 32) plane[kChannels].tile = 16;
    return plane;
  }

  /// A key must be above this to enter a list.
  K floor_of(const TileBox& box) const {
    K least = list_of(box[kChannels].begin).least();
    for (std::int64_t c = box[kChannels].begin; c < box[kChannels].end; ++c)
      least = std::min(least, list_of(c).least());
    return std::max<K>(least, kLowest + 1) - 1;
  }

  void search_cells(Cells<K>& cells, const TileBox& box) {
    cells.for_each_summit(box, floor_of(box), [&](const TileBox& cell, K key) {
      Shortlist<K>& list = list_of(cell[kChannels].begin);
      if (key < list.least()) return;
      const Point point = check_.winner_of(cell);
      if (check_.wins_window(point, key, cell, Cells<K>::kSide))
        list.offer(key, offsets_in(plane_, origin_, point).ordinal);
    });
  }

  /// Returns the number of summits.
  std::int64_t find_summits(KeyTile<K>& tile, const Point& corner) {
    tile.stage(origin_, corner);
    Point last;
    for (std::size_t a = 0; a < kTileAxes; ++a) last[a] = tile.box[a].end - 1;
    summits_.resize(std::max<std::size_t>(summits_.size(), tile.size + kSpareKeys));
    return kernels_.find_summits(tile.keys,
                                 static_cast<std::int32_t>(tile.place_of(corner) & -tile.kLineKeys),
                                 tile.place_of(last) + 1, floor_of(tile.box),
                                 is_dense_ ? spread(tile) : touching_, summits_.data());
  }

  /// The axes go from the one that counts least in a tie. Each has rivals on both sides: the maxima
  /// of the boxes that the axes before it span.
  Stencil spread(KeyTile<K>& tile) const {
    std::array<std::size_t, 3> axes{0, 1, 2};
    const auto weight = [&](std::size_t a) {
      return tile.halo[a] == 0 ? 0 : std::abs(plane_[a].loop.step.ordinal);
    };
    std::sort(axes.begin(), axes.end(), [&](auto a, auto b) { return weight(a) < weight(b); });
    K* keys = tile.keys;
    Stencil stencil;
    std::int64_t boxes = 0;
    std::int64_t free = 0;
    for (const std::size_t a : axes) {
      if (tile.halo[a] == 0) continue;
      const std::int64_t pitch = tile.pitches[a];
      const std::int64_t reach = tile.halo[a] * pitch;
      const std::int64_t side = free += tile.copy_pitch();
      const std::int64_t end = reach - pitch;
      kernels_.spread(keys + boxes, {0, std::min(pitch, end), std::min(2 * pitch, end), end},
                      tile.size - end, keys + side);
      plane_[a].loop.step.ordinal > 0 ? stencil.add(side - reach, side + pitch)
                                      : stencil.add(side + pitch, side - reach);
      if (a == axes.back()) break;
      free += tile.copy_pitch();
      const std::int64_t first = reach & -tile.kLineKeys;
      kernels_.spread(keys + first, {boxes, side - reach, side + pitch, boxes},
                      tile.size - reach - first, keys + free + first);
      boxes = free;
    }
    return stencil;
  }

  /// Their places rise, and some lie in the halo.
  void offer_summits(const KeyTile<K>& tile, std::int64_t count) {
    const std::span<const std::int32_t> summits = std::span(summits_).first(count);
    const std::int64_t checked = is_dense_ ? near_ : 1;
    const TileBox& box = tile.box;
    const auto pixel = static_cast<std::uint32_t>(tile.pitches[2]);
    const std::int64_t pixel_ordinal = plane_[2].loop.step.ordinal;
    const std::int64_t channel_ordinal = plane_[kChannels].loop.step.ordinal;
    auto next = summits.begin();
    for (std::int64_t z = box[0].begin; z < box[0].end; ++z) {
      for (std::int64_t y = box[1].begin; y < box[1].end && next != summits.end(); ++y) {
        const Point first{z, y, box[2].begin, box[kChannels].begin};
        const std::int32_t begin = tile.place_of(first);
        const std::int64_t end = begin + box[2].size() * pixel;
        if (*next >= end) continue;
        const std::int64_t ordinal = offsets_in(plane_, origin_, first).ordinal;
        for (; next != summits.end() && *next < end; ++next) {
          if (*next < begin) continue;
          const auto within = static_cast<std::uint32_t>(*next - begin);
          const std::int64_t x = pixel == 1 ? within : within / pixel;
          const std::int64_t channel = within - x * pixel;
          if (channel >= box[kChannels].size()) continue;
          const K key = tile.keys[*next];
          Shortlist<K>& list = list_of(first[kChannels] + channel);
          if (key >= list.least() &&
              (checked >= check_.widest ||
               wins_window({z, y, first[2] + x, first[3] + channel}, key, checked)))
            list.offer(key, ordinal + x * pixel_ordinal + channel * channel_ordinal);
        }
      }
    }
  }

  Shortlist<K>& list_of(std::int64_t channel) const {
    return lists_[lists_.size() == 1 ? 0 : channel - first_channel_];
  }

  /// The vectors cannot tell the lowest key from padding. It is a peak only with no neighbour that
  /// would win a tie, so at one end of each axis that the window spans.
  void offer_lowest(TileBox box) {
    for (std::size_t a = 0; a < kTileAxes; ++a) {
      const std::int64_t end = plane_[a].loop.step.ordinal > 0 ? 0 : plane_[a].loop.length - 1;
      if (plane_[a].radius > 0)
        box[a] = {std::max(box[a].begin, end), std::min(box[a].end, end + 1)};
    }
    for_each_point_in(box, [&](const Point& point) {
      Shortlist<K>& list = list_of(point[kChannels]);
      if (list.least() == kLowest && check_.wins_box(point, kLowest, check_.box_around(point, 0)) &&
          wins_window(point, kLowest, 1))
        list.offer(kLowest, offsets_in(plane_, origin_, point).ordinal);
    });
  }

  bool wins_window(const Point& point, K key, std::int64_t reach) {
    return check_.wins_window(point, key, check_.box_around(point, reach), reach);
  }

  const core::PeakPlan& plan_;
  Plane plane_;
  Target target_;
  PeakKernels<K> kernels_;
  KeyTile<K> narrow_;
  std::optional<KeyTile<K>> wide_;
  Stencil touching_;
  WindowCheck<K> check_;
  /// The wide tile's halo.
  std::int64_t near_;
  bool is_dense_ = false;
  std::vector<std::int32_t> summits_;

  core::Offsets origin_{};
  std::int64_t first_channel_ = 0;
  std::span<Shortlist<K>> lists_;
};

}  // namespace argpeak::cpu
