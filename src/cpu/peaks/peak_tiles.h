// Finds the peaks of one tile. Where few keys reach the threshold, vectors compare each with those
// that touch it. Where many do, they compare it with the maxima of a small window, one axis at a
// time. A wide window starts from cells. Those that remain go to WindowCheck.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "cpu/peaks/key_tile.h"
#include "cpu/peaks/tiling.h"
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
        sliced_(sliced_axis(plane)),
        narrow_(plan, in_slices(plane), 1, 1, target),
        touching_(narrow_.touching()),
        check_(plan, plane_, narrow_.reader, target),
        floors_(plane[kChannels].tile + kBatchKeys) {
    if (const std::optional<Plane> layers = in_layers(plane))
      flat_.emplace(plan, *layers, 1, 1, target);
  }

  /// The plane starts at `origin`, and the tile at `corner` within it. There is one list for all
  /// the tile's channels, or one for each.
  void search(const core::Offsets& origin, const Point& corner, std::span<Shortlist<K>> lists) {
    origin_ = origin;
    first_channel_ = corner[kChannels];
    lists_ = lists;
    check_.move_to(origin, first_channel_);
    const TileBox box = tile_at(plane_, corner);
    if (plan_.least_key == kLowest) offer_lowest(box);
    if (check_.cells && check_.cells->has_rivals()) return search_cells(*check_.cells, box);

    TileBox rest = box;
    if (flat_ && !is_dense_) search_layers(*flat_, rest);
    while (rest[sliced_].size() > 0 && rest[kChannels].size() > 0) {
      if (is_dense_) {
        search_bundle(rest);
      } else {
        is_dense_ = !search_slice(narrow_, touching_, keys_for_a_check(plane_), rest);
      }
    }
  }

 private:
  static constexpr K kLowest = KeyTile<K>::kLowest;
  /// The keys; for each axis, the maxima on one side; and for two, those on both.
  static constexpr int kWideCopies = 6;

  /// Takes all the channels of its first rows from `rest`, unless the summits need checks and are
  /// more than one in `rarity`.
  bool search_slice(KeyTile<K>& tile, const Stencil& stencil, std::int64_t rarity, TileBox& rest) {
    tile.stage(origin_, rest);
    const std::int64_t count = find_summits(tile, stencil);
    if (!spans_window(tile) && count * rarity > tile.size) return false;
    offer_summits(tile, count);
    rest[sliced_].begin = tile.box[sliced_].end;
    return true;
  }

  /// Only while summits are rare: in a smooth volume, most of a layer's lose to the next layer.
  void search_layers(KeyTile<K>& flat, TileBox& rest) {
    const Stencil touching = flat.touching();
    while (rest[sliced_].size() > 0 && search_slice(flat, touching, 400, rest)) {
    }
  }

  /// Takes all the rows of its first channels from `rest`.
  void search_bundle(TileBox& rest) {
    KeyTile<K>& wide = wide_ ? *wide_
                             : wide_.emplace(plan_, in_bundles(plane_, KeyTile<K>::kLineKeys),
                                             wide_reach(plane_), kWideCopies, target_);
    wide.stage(origin_, rest);
    const std::int64_t count = find_summits(wide, spread(wide));
    offer_summits(wide, count);
    // A slice would have more summits. Without a margin, each would be staged in vain.
    is_dense_ = count * (keys_for_a_check(plane_) + 64) > points_in(wide.box);
    rest[kChannels].begin = wide.box[kChannels].end;
  }

  /// What keys must be above to enter their lists, in pixels that have room for `period` channels.
  Floors<K> floors_of(core::Range channels, std::int64_t period) {
    if (lists_.size() == 1 && channels.size() == period) {
      period = 1;
      channels.end = channels.begin + 1;
    }
    K* floors = floors_.data();
    std::fill_n(floors, period, std::numeric_limits<K>::max());
    for (std::int64_t c = 0; c < channels.size(); ++c)
      floors[c] = std::max<K>(list_of(channels.begin + c).least(), kLowest + 1) - 1;
    if (period == 1) std::fill_n(floors + 1, kBatchKeys, K{floors[0]});
    for (std::int64_t i = 0; period > 1 && i < kBatchKeys; ++i) floors[period + i] = floors[i];
    return {floors, static_cast<std::int32_t>(period)};
  }

  void search_cells(Cells<K>& cells, const TileBox& box) {
    cells.for_each_summit(box, floors_of(box[kChannels], plane_[kChannels].tile),
                          [&](const TileBox& cell, K key) {
                            Shortlist<K>& list = list_of(cell[kChannels].begin);
                            if (key < list.least()) return;
                            const Point point = check_.winner_of(cell);
                            if (check_.wins_window(point, key, cell, Cells<K>::kSide))
                              list.offer(key, offsets_in(plane_, origin_, point).ordinal);
                          });
  }

  /// Returns the number of summits.
  std::int64_t find_summits(const KeyTile<K>& tile, const Stencil& stencil) {
    Point corner;
    Point last;
    for (std::size_t a = 0; a < kTileAxes; ++a) {
      corner[a] = tile.box[a].begin;
      last[a] = tile.box[a].end - 1;
    }
    summits_.resize(std::max<std::size_t>(summits_.size(), tile.size + kSpareKeys));
    return kernels_.find_summits(
        tile.keys, static_cast<std::int32_t>(tile.place_of(corner) & -tile.kLineKeys),
        tile.place_of(last) + 1, floors_of(tile.box[kChannels], tile.pitches[2]), stencil,
        summits_.data());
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
      // Each pass makes the runs up to four times as long.
      for (std::int64_t run = pitch, from = boxes; from != side || run < reach; from = side) {
        const std::int64_t end = std::min(3 * run, reach - run);
        kernels_.spread(keys + from, {0, std::min(run, end), std::min(2 * run, end), end},
                        tile.size - (run + end - pitch), keys + side);
        run += end;
      }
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
  [[gnu::noinline]] void offer_summits(const KeyTile<K>& tile, std::int64_t count) {
    const std::span<const std::int32_t> summits = std::span(summits_).first(count);
    const bool is_final = spans_window(tile);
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
          const K key = tile.keys[*next];
          Shortlist<K>& list = list_of(first[kChannels] + channel);
          if (key >= list.least() &&
              (is_final || wins_window({z, y, first[2] + x, first[3] + channel}, key, tile.halo)))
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
          wins_window(point, kLowest, {}))
        list.offer(kLowest, offsets_in(plane_, origin_, point).ordinal);
    });
  }

  bool spans_window(const KeyTile<K>& tile) const {
    return tile.halo == Point{plane_[0].radius, plane_[1].radius, plane_[2].radius, 0};
  }

  /// It has beaten all within `halo`.
  bool wins_window(const Point& point, K key, const Point& halo) {
    TileBox beaten;
    std::int64_t reach = check_.widest;
    for (std::size_t a = 0; a < kTileAxes; ++a) {
      beaten[a] = plane_[a].around({point[a], point[a] + 1}, halo[a]);
      if (halo[a] < plane_[a].radius) reach = std::min(reach, halo[a]);
    }
    return check_.wins_window(point, key, beaten, reach);
  }

  const core::PeakPlan& plan_;
  Plane plane_;
  Target target_;
  PeakKernels<K> kernels_;
  std::size_t sliced_;
  KeyTile<K> narrow_;
  std::optional<KeyTile<K>> flat_;
  std::optional<KeyTile<K>> wide_;
  Stencil touching_;
  WindowCheck<K> check_;
  bool is_dense_ = false;
  std::vector<K> floors_;
  std::vector<std::int32_t> summits_;

  core::Offsets origin_{};
  std::int64_t first_channel_ = 0;
  std::span<Shortlist<K>> lists_;
};

}  // namespace argpeak::cpu
