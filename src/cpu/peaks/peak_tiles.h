// Finds the peaks of one tile. Where few keys reach the threshold, vectors compare each with those
// that touch it, and where many do, with a small window. Interleaved channels start from Cells if
// the window is wide, and from those or Crests if very few do. Those that remain go to WindowCheck.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "cpu/peaks/crests.h"
#include "cpu/peaks/crossovers.h"
#include "cpu/peaks/key_tile.h"
#include "cpu/peaks/tiling.h"
#include "cpu/peaks/window_check.h"
#include "cpu/peaks/window_sieve.h"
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
        keys_for_a_check_(keys_for_a_check(plane, plan.k)),
        keys_for_a_visit_(keys_for_a_visit(plane, plan.input.width)),
        narrow_(plan, in_slices(plane), 1, 1, target),
        touching_(narrow_.touching()),
        check_(plan, plane_, narrow_.reader, target),
        crests_(plan, plane_, narrow_.reader),
        floors_(plane[kChannels].tile + kBatchKeys) {}

  /// The plane starts at `origin`, and the tile at `corner` within it. There is one list for all
  /// the tile's channels, or one for each.
  void search(const core::Offsets& origin, const Point& corner, std::span<Shortlist<K>> lists) {
    origin_ = origin;
    first_channel_ = corner[kChannels];
    lists_ = lists;
    check_.move_to(origin, first_channel_);
    const TileBox box = tile_at(plane_, corner);
    if (plan_.least_key == kLowest) offer_lowest(box);
    if (check_.cells && check_.cells->has_rivals() && check_.widest > wide_reach(plane_)) {
      search_cells(*check_.cells, box, INT64_MAX);
      return;
    }

    TileBox rest = box;
    while (rest[sliced_].size() > 0 && rest[kChannels].size() > 0) {
      if (is_dense_) {
        search_bundle(rest);
      } else if (!search_sparse(rest)) {
        is_dense_ = !search_slice(rest);
      }
    }
  }

 private:
  static constexpr K kLowest = KeyTile<K>::kLowest;
  static constexpr std::int64_t kLongestPause = 15;

  /// Takes all the channels of its first rows from `rest`, unless too many summits need checks.
  bool search_slice(TileBox& rest) {
    narrow_.stage(origin_, rest);
    const std::int64_t count = find_summits(narrow_, touching_);
    if (!spans_window(narrow_) && count * keys_for_a_check_ > narrow_.size) return false;
    offer_summits(narrow_, count);
    rest[sliced_].begin = narrow_.box[sliced_].end;
    return true;
  }

  /// The same without staging, if few need a visit. Each time that many do, it pauses for longer.
  bool search_sparse(TileBox& rest) {
    if (keys_for_a_visit_ == 0 || pause_-- > 0) return false;
    TileBox slice = rest;
    slice[sliced_] = narrow_.first_part(rest)[sliced_];
    const std::int64_t most = points_in(slice) / keys_for_a_visit_;
    const bool is_done = check_.cells && covers_cell(plane_)
                             ? search_cells(*check_.cells, slice, most)
                             : search_crests(slice, most);
    pause_ = is_done ? 0 : next_pause_;
    next_pause_ = is_done ? 0 : std::min(2 * next_pause_ + 1, kLongestPause);
    if (is_done) rest[sliced_].begin = slice[sliced_].end;
    return is_done;
  }

  /// Takes all the rows of its first channels from `rest`.
  void search_bundle(TileBox& rest) {
    WindowSieve<K>& sieve = sieve_ ? *sieve_ : sieve_.emplace(plan_, plane_, target_);
    KeyTile<K>& wide = sieve.tile;
    wide.stage(origin_, rest);
    const std::int64_t count = find_summits(wide, sieve.sieve());
    offer_summits(wide, count);
    // A slice would have more summits. Without a margin, each would be staged in vain.
    is_dense_ = count * (keys_for_a_check_ + 64) > points_in(wide.box);
    rest[kChannels].begin = wide.box[kChannels].end;
  }

  /// What keys must be above to enter their lists, in pixels that have room for `period` channels
  /// from `first` on.
  Floors<K> floors_of(core::Range channels, std::int64_t first, std::int64_t period) {
    if (lists_.size() == 1 && channels.size() == period) {
      period = 1;
      channels.end = channels.begin + 1;
    }
    K* floors = floors_.data();
    std::fill_n(floors, period, std::numeric_limits<K>::max());
    for (std::int64_t c = channels.begin; c < channels.end; ++c)
      floors[c - first] = least_of(c) - 1;
    if (period == 1) std::fill_n(floors + 1, kBatchKeys, K{floors[0]});
    for (std::int64_t i = 0; period > 1 && i < kBatchKeys; ++i) floors[period + i] = floors[i];
    return {floors, static_cast<std::int32_t>(period)};
  }

  /// Unless more than `most` need a visit.
  bool search_cells(Cells<K>& cells, const TileBox& box, std::int64_t most) {
    const Floors<K> floors = floors_of(box[kChannels], first_channel_, plane_[kChannels].tile);
    return cells.for_each_summit(box, floors, most, [&](const TileBox& cell, K key) {
      if (key < least_of(cell[kChannels].begin)) return;
      const Point point = check_.winner_of(cell, key);
      if (check_.wins_window(point, key, cell, plane_[2].cell)) offer(point, key);
    });
  }

  /// Unless more than `most` need a visit.
  bool search_crests(const TileBox& box, std::int64_t most) {
    if (!crests_.find(origin_, box, [&](std::int64_t channel) { return least_of(channel); }, most))
      return false;
    for (const auto& [point, key] : crests_.found) {
      if (key >= least_of(point[kChannels]) &&
          (crests_.are_peaks() || check_.wins_window(point, key, check_.box_around(point, 0), 1)))
        offer(point, key);
    }
    return true;
  }

  void offer(const Point& point, K key) {
    list_of(point[kChannels]).offer(key, offsets_in(plane_, origin_, point).ordinal);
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
        tile.place_of(last) + 1, floors_of(tile.box[kChannels], corner[kChannels], tile.pitches[2]),
        stencil, summits_.data());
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

  /// The lowest key is left to offer_lowest().
  K least_of(std::int64_t channel) const {
    return std::max<K>(list_of(channel).least(), kLowest + 1);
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
      if (list_of(point[kChannels]).least() == kLowest &&
          check_.wins_box(point, kLowest, check_.box_around(point, 0)) &&
          wins_window(point, kLowest, {}))
        offer(point, kLowest);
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
  std::int64_t keys_for_a_check_;
  std::int64_t keys_for_a_visit_;
  KeyTile<K> narrow_;
  std::optional<WindowSieve<K>> sieve_;
  Stencil touching_;
  WindowCheck<K> check_;
  Crests<K> crests_;
  bool is_dense_ = false;
  /// How many slices to stage before search_sparse() tries again.
  std::int64_t pause_ = 0;
  std::int64_t next_pause_ = 0;
  std::vector<K> floors_;
  std::vector<std::int32_t> summits_;

  core::Offsets origin_{};
  std::int64_t first_channel_ = 0;
  std::span<Shortlist<K>> lists_;
};

}  // namespace argpeak::cpu
