// Finds the peaks of one tile. Where few keys reach the threshold, vectors compare each with those
// that touch it. Where many do, they compare it with the maxima of a small window, one axis at a
// time. Those that remain are checked against ever larger boxes of the input, so a wide window
// costs little more than a narrow one.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>
#include <vector>

#include "cpu/peaks/key_tile.h"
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
        widest_(std::max({plane[0].radius, plane[1].radius, plane[2].radius})),
        near_(plane[0].radius > 0 && plane[1].radius > 0 && plane[2].radius > 0 ? 2 : kNear) {}

  /// The plane starts at `origin`, and the tile at `corner` within it. There is one list for all
  /// the tile's channels, or one for each.
  void search(const core::Offsets& origin, const Point& corner, std::span<Shortlist<K>> lists) {
    origin_ = origin;
    lists_ = lists;
    if (is_dense_ && !wide_) wide_.emplace(plan_, plane_, near_, kWideCopies, target_);
    KeyTile<K>& tile = is_dense_ ? *wide_ : narrow_;
    tile.stage(origin, corner);
    K least = lists[0].least();
    for (const Shortlist<K>& list : lists) least = std::min(least, list.least());
    if (least == kLowest) offer_lowest(tile);

    Point last;
    for (std::size_t a = 0; a < kTileAxes; ++a) last[a] = tile.box[a].end - 1;
    summits_.resize(std::max<std::size_t>(summits_.size(), tile.size + kSpareKeys));
    const std::int64_t count = kernels_.find_summits(
        tile.keys, static_cast<std::int32_t>(tile.place_of(corner) & -tile.kLineKeys),
        tile.place_of(last) + 1, std::max<K>(least, kLowest + 1) - 1,
        is_dense_ ? spread(tile) : touching_, summits_.data());
    offer_summits(tile, std::span(summits_).first(count));
    // A check in the input costs as much as spreading a few hundred keys.
    is_dense_ = widest_ > 1 && count * (is_dense_ ? 500 : 250) > narrow_.size;
  }

 private:
  static constexpr K kLowest = KeyTile<K>::kLowest;
  static constexpr std::int64_t kNear = 4;
  /// The keys; for each axis, the maxima on one side; and for two, those on both.
  static constexpr int kWideCopies = 6;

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
  void offer_summits(const KeyTile<K>& tile, std::span<const std::int32_t> summits) {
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
          Shortlist<K>& list = list_of(channel);
          if (key >= list.least() &&
              (checked >= widest_ ||
               wins_window({z, y, first[2] + x, first[3] + channel}, key, checked)))
            list.offer(key, ordinal + x * pixel_ordinal + channel * channel_ordinal);
        }
      }
    }
  }

  Shortlist<K>& list_of(std::int64_t channel) const {
    return lists_[lists_.size() == 1 ? 0 : channel];
  }

  /// The vectors cannot tell the lowest key from padding. It is a peak only with no neighbour that
  /// would win a tie, so at one end of each axis that the window spans.
  void offer_lowest(const KeyTile<K>& tile) {
    TileBox box = tile.box;
    for (std::size_t a = 0; a < kTileAxes; ++a) {
      const std::int64_t end = plane_[a].loop.step.ordinal > 0 ? 0 : plane_[a].loop.length - 1;
      if (plane_[a].radius > 0)
        box[a] = {std::max(box[a].begin, end), std::min(box[a].end, end + 1)};
    }
    for_each_point_in(box, [&](const Point& point) {
      Shortlist<K>& list = list_of(point[kChannels] - box[kChannels].begin);
      if (list.least() == kLowest && tile.keys[tile.place_of(point)] == kLowest &&
          wins_window(point, kLowest, 1))
        list.offer(kLowest, offsets_in(plane_, origin_, point).ordinal);
    });
  }

  /// It has beaten those within `reach`.
  bool wins_window(const Point& point, K key, std::int64_t reach) const {
    do {
      reach = reach < widest_ / 4 ? 4 * reach : widest_;
      Neighbourhood box;
      core::Offsets corner{offsets_in(plane_, origin_, point).input, {}, 0};
      for (std::size_t a = 0; a < box.sides.size(); ++a) {
        const core::Range range = plane_[a].around({point[a], point[a] + 1}, reach);
        const core::Offsets& step = plane_[a].loop.step;
        box.sides[a] = {range.size(), step.input, step.ordinal};
        corner.add(step, range.begin - point[a]);
      }
      box.corner = plan_.input.data() + corner.input;
      box.ordinal = corner.ordinal;
      if (!narrow_.reader.is_unbeaten(box, key)) return false;
    } while (reach < widest_);
    return true;
  }

  const core::PeakPlan& plan_;
  Plane plane_;
  Target target_;
  PeakKernels<K> kernels_;
  KeyTile<K> narrow_;
  std::optional<KeyTile<K>> wide_;
  Stencil touching_;
  std::int64_t widest_;
  /// The wide tile's halo.
  std::int64_t near_;
  bool is_dense_ = false;
  std::vector<std::int32_t> summits_;

  core::Offsets origin_{};
  std::span<Shortlist<K>> lists_;
};

}  // namespace argpeak::cpu
