// Finds the peaks in one tile, which is a block of the input. A peak is an element that beats every
// other element of the window centred on it. Peaks are offered to a Shortlist, which keeps the best
// k, and has a threshold that a new peak must reach.
//
// The tile is first converted to keys, integers that are larger for better elements (core/key.h),
// along with a halo, which is a border of neighbouring elements. A place is an index into those
// keys. SIMD code then finds the candidates: the keys that reach the list's threshold and beat
// their near neighbours. The sparse method compares only with the immediate neighbours. The dense
// method compares with a larger box, which costs more but leaves fewer candidates. If the window
// reaches beyond the halo, each candidate is finally checked against the rest of its window, which
// is read from the input.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "cpu/keys/shortlist.h"
#include "cpu/peaks/key_tile.h"
#include "cpu/peaks/peaks.h"
#include "cpu/peaks/separable_window.h"
#include "cpu/peaks/tiling.h"
#include "cpu/peaks/window_check.h"

namespace argpeak::cpu {

template <typename K>
class TileSearch {
 public:
  TileSearch(const core::PeakPlan& plan, const Plane& plane, Target target)
      : plan_(plan),
        plane_(plane),
        target_(target),
        kernels_(stencil_kernels<K>(target)),
        is_unbeaten_(window_check(target, *plan.key)),
        narrow_(plan, plane, 1, 1, target),
        touching_(narrow_.touching()),
        thresholds_(plane[kChannels].tile + kBatchKeys) {}

  /// Finds a tile's peaks, and offers them to `lists`. That is either a single list for all the
  /// tile's channels, or one list for each channel. `origin` gives the start of the image (plane)
  /// in the input, and `corner` the tile's first coordinates in that image.
  void search(const core::Offsets& origin, const Point& corner, std::span<Shortlist<K>> lists) {
    origin_ = origin;
    first_channel_ = corner[kChannels];
    lists_ = lists;
    const TileBox box = tile_at(plane_, corner);
    if (plan_.least_key == kLowest) offer_lowest(box);
    // Neighbouring tiles tend to be alike, so each tile starts with the method that suited the
    // previous tile. If the sparse method then finds too many candidates, the tile is searched
    // again with the dense method.
    if (method_ == PeakMethod::sparse) {
      narrow_.stage(origin_, box);
      const std::int64_t count = find_candidates(narrow_, touching_);
      if (!spans_window(narrow_)) method_ = choose_peak_method(count, narrow_.size);
      if (method_ == PeakMethod::sparse) return offer_candidates(narrow_, count);
    }
    SeparableWindow<K>& window = window_ ? *window_ : window_.emplace(plan_, plane_, target_);
    window.tile.stage(origin_, box);
    const std::int64_t count = find_candidates(window.tile, window.compare());
    offer_candidates(window.tile, count);
    // Choose the method for the next tile. choose_peak_method() expects the number of candidates
    // that the sparse method finds, but only the dense method's smaller number is known here. The
    // sparse method's number is estimated as this many times as large.
    constexpr std::int64_t kSparsePerDenseCandidate = 2;
    method_ = choose_peak_method(kSparsePerDenseCandidate * count, narrow_.size);
  }

 private:
  static constexpr K kLowest = KeyTile<K>::kLowest;

  /// Returns, for each of the tile's channels, the key that an element must exceed to enter that
  /// channel's list. If the tile has fewer channels than there is room for, the unused ones get the
  /// highest key, so that they give no candidates.
  Thresholds<K> thresholds_of(core::Range channels) {
    std::int64_t period = plane_[kChannels].tile;
    if (lists_.size() == 1 && channels.size() == period) {
      period = 1;
      channels.end = channels.begin + 1;
    }
    K* thresholds = thresholds_.data();
    std::fill_n(thresholds, period, std::numeric_limits<K>::max());
    for (std::int64_t c = channels.begin; c < channels.end; ++c)
      thresholds[c - channels.begin] = least_of(c) - 1;
    if (period == 1) std::fill_n(thresholds + 1, kBatchKeys, K{thresholds[0]});
    for (std::int64_t i = 0; period > 1 && i < kBatchKeys; ++i)
      thresholds[period + i] = thresholds[i];
    return {thresholds, static_cast<std::int32_t>(period)};
  }

  /// Lists the places of the tile's candidates in `candidates_`, and returns how many there are.
  std::int64_t find_candidates(const KeyTile<K>& tile, const Stencil& stencil) {
    Point corner;
    Point last;
    for (std::size_t a = 0; a < kTileAxes; ++a) {
      corner[a] = tile.box[a].begin;
      last[a] = tile.box[a].end - 1;
    }
    candidates_.resize(std::max<std::size_t>(candidates_.size(), tile.size + kSpareKeys));
    return kernels_.find_candidates(
        tile.keys, static_cast<std::int32_t>(tile.place_of(corner) & -tile.kLineKeys),
        tile.place_of(last) + 1, thresholds_of(tile.box[kChannels]), stencil, candidates_.data());
  }

  /// Offers each of the first `count` entries of `candidates_` to its list, if it beats its whole
  /// window. Their places are in increasing order, so they are matched to the tile's rows in one
  /// sweep. Candidates in the halo are skipped, because they belong to another tile.
  [[gnu::noinline]] void offer_candidates(const KeyTile<K>& tile, std::int64_t count) {
    const std::span<const std::int32_t> candidates = std::span(candidates_).first(count);
    const bool is_final = spans_window(tile);
    const TileBox& box = tile.box;
    const auto pixel = static_cast<std::uint32_t>(tile.pitches[2]);
    const std::int64_t pixel_ordinal = plane_[2].loop.step.ordinal;
    const std::int64_t channel_ordinal = plane_[kChannels].loop.step.ordinal;
    auto next = candidates.begin();
    for (std::int64_t z = box[0].begin; z < box[0].end; ++z) {
      for (std::int64_t y = box[1].begin; y < box[1].end && next != candidates.end(); ++y) {
        const Point first{z, y, box[2].begin, box[kChannels].begin};
        const std::int32_t begin = tile.place_of(first);
        const std::int64_t end = begin + box[2].size() * pixel;
        if (*next >= end) continue;
        const std::int64_t ordinal = offsets_in(plane_, origin_, first).ordinal;
        for (; next != candidates.end() && *next < end; ++next) {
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

  /// Returns the least key that a candidate needs to enter a channel's list. The result is always
  /// above kLowest, because offer_lowest() handles the elements that have that key.
  K least_of(std::int64_t channel) const {
    return std::max<K>(list_of(channel).least(), kLowest + 1);
  }

  /// Offers the peaks whose key is kLowest, such as INT32_MIN in a search for maxima. The SIMD
  /// kernels cannot find them, because the halo outside the input is filled with that same key.
  /// Such an element can at best tie with its neighbours, so it is a peak only if it wins every
  /// tie. Along each axis in which the window extends, it must therefore be the first element (or
  /// the last, if ties go to the last), and only those elements are checked.
  void offer_lowest(TileBox box) {
    for (std::size_t a = 0; a < kTileAxes; ++a) {
      const std::int64_t end = plane_[a].loop.step.ordinal > 0 ? 0 : plane_[a].loop.length - 1;
      if (plane_[a].radius > 0)
        box[a] = {std::max(box[a].begin, end), std::min(box[a].end, end + 1)};
    }
    for_each_point_in(box, [&](const Point& point) {
      Shortlist<K>& list = list_of(point[kChannels]);
      if (list.least() == kLowest && wins_box(point, kLowest, 0) && wins_window(point, kLowest, {}))
        list.offer(kLowest, offsets_in(plane_, origin_, point).ordinal);
    });
  }

  /// Whether the tile's halo covers the whole window, so that every candidate is a peak.
  bool spans_window(const KeyTile<K>& tile) const {
    return tile.halo == Point{plane_[0].radius, plane_[1].radius, plane_[2].radius, 0};
  }

  /// Whether a candidate that has beaten everything within `halo` also beats the rest of its
  /// window. The candidate is checked against boxes around it whose radius grows fourfold each
  /// time. Most candidates that lose do so in a small box, so a wide window costs little more than
  /// a narrow one.
  bool wins_window(const Point& point, K key, const Point& halo) const {
    const std::int64_t widest = widest_radius(plane_);
    std::int64_t reach = widest;
    for (std::size_t a = 0; a < kTileAxes; ++a) {
      if (halo[a] < plane_[a].radius) reach = std::min(reach, halo[a]);
    }
    do {
      reach = reach < widest / 4 ? std::max<std::int64_t>(4 * reach, 1) : widest;
      if (!wins_box(point, key, reach)) return false;
    } while (reach < widest);
    return true;
  }

  /// Whether `key` beats all the elements of the input in its window that are within `reach` of
  /// `point`.
  bool wins_box(const Point& point, K key, std::int64_t reach) const {
    Neighbourhood around;
    core::Offsets corner{offsets_in(plane_, origin_, point).input, {}, 0};
    for (std::size_t a = 0; a < around.sides.size(); ++a) {
      const core::Range side = plane_[a].around({point[a], point[a] + 1}, reach);
      const core::Offsets& step = plane_[a].loop.step;
      around.sides[a] = {side.size(), step.input, step.ordinal};
      corner.add(step, side.begin - point[a]);
    }
    around.corner = plan_.input.data() + corner.input;
    around.ordinal = corner.ordinal;
    around.end = plan_.input.end();
    return is_unbeaten_(*plan_.key, around, key);
  }

  const core::PeakPlan& plan_;
  Plane plane_;
  Target target_;
  StencilKernels<K> kernels_;
  WindowCheck is_unbeaten_;
  /// The sparse method's tile, whose halo is one element wide.
  KeyTile<K> narrow_;
  Stencil touching_;
  /// The dense method's tile, which is allocated only when it is first needed.
  std::optional<SeparableWindow<K>> window_;
  PeakMethod method_ = PeakMethod::sparse;
  std::vector<K> thresholds_;
  std::vector<std::int32_t> candidates_;

  core::Offsets origin_{};
  std::int64_t first_channel_ = 0;
  std::span<Shortlist<K>> lists_;
};

}  // namespace argpeak::cpu
