// Finds the peaks of one tile. Vectors compare each key with those that touch it. The few that
// remain are checked against the keys nearby, then against ever larger boxes of the input, so a
// wide window costs little more than a narrow one.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "core/arithmetic.h"
#include "core/select_plan.h"
#include "cpu/select/key_reader.h"
#include "cpu/select/shortlist.h"

namespace argpeak::cpu {

using Point = std::array<std::int64_t, 3>;

struct PlaneAxis : core::PeakAxis {
  /// A tile's length.
  std::int64_t tile = 1;

  /// The keys on each side of a tile that are staged with it.
  std::int64_t halo() const { return std::min<std::int64_t>(radius, 1); }
};

using Plane = std::array<PlaneAxis, 3>;

template <typename K>
class PeakTiles {
 public:
  PeakTiles(const core::Buffer& input, const core::KeyRule& rule, const Plane& plane, Target target)
      : input_(input.data()),
        plane_(plane),
        reader_(input, rule, target),
        kernels_(key_kernels<K>(target)) {
    std::int64_t size = 1;
    for (std::size_t a = 3; a-- > 0;) {
      pitches_[a] = size;
      size *= plane[a].tile + 2 * plane[a].halo();
    }
    keys_.resize(size + 2 * kSpareKeys);
    summits_.resize(size);
    const Point halo{plane[0].halo(), plane[1].halo(), plane[2].halo()};
    for_each_point({{{-halo[0], halo[0] + 1}, {-halo[1], halo[1] + 1}, {-halo[2], halo[2] + 1}}},
                   [&](const Point& step) {
                     if (offsets_of(step).ordinal < 0)
                       stencil_.earlier[stencil_.count++] =
                           static_cast<std::int32_t>(offset_of(step));
                   });
  }

  /// The plane starts at `origin`, and the tile at `corner` within it.
  void search(const core::Offsets& origin, const Point& corner, Shortlist<K>& peaks) {
    origin_ = origin;
    Point last{};
    for (std::size_t a = 0; a < 3; ++a) {
      tile_[a] = {corner[a], std::min(corner[a] + plane_[a].tile, plane_[a].loop.length)};
      staged_corner_[a] = corner[a] - plane_[a].halo();
      last[a] = tile_[a].end - 1;
    }
    stage();
    if (peaks.least() == kLowest) offer_lowest(peaks);
    std::int64_t count = kernels_.find_summits(keys_.data(), place_of(corner), place_of(last) + 1,
                                               std::max<K>(peaks.least(), kLowest + 1) - 1,
                                               stencil_, summits_.data());
    const bool is_wide = std::max({plane_[0].radius, plane_[1].radius, plane_[2].radius}) > 1;
    if (is_wide)
      count = kernels_.drop_lower(keys_.data(), surroundings(), std::span(summits_).first(count));
    for (std::int64_t i = 0; i < count; ++i) {
      const K key = keys_[summits_[i]];
      if (key < peaks.least()) continue;
      const Point point = point_at(summits_[i]);
      if (is_in_tile(point) && (!is_wide || wins_window(point, key)))
        peaks.offer(key, offsets_of(point).ordinal);
    }
  }

 private:
  using Box = std::array<core::Range, 3>;
  static constexpr K kLowest = std::numeric_limits<K>::min();
  static constexpr std::int64_t kNear = 4;

  template <typename Visit>
  static void for_each_point(const Box& box, const Visit& visit) {
    for (std::int64_t z = box[0].begin; z < box[0].end; ++z) {
      for (std::int64_t y = box[1].begin; y < box[1].end; ++y) {
        for (std::int64_t x = box[2].begin; x < box[2].end; ++x) visit(Point{z, y, x});
      }
    }
  }

  std::int64_t offset_of(const Point& step) const {
    return step[0] * pitches_[0] + step[1] * pitches_[1] + step[2];
  }

  std::int32_t place_of(const Point& point) const {
    return static_cast<std::int32_t>(
        offset_of({point[0] - staged_corner_[0], point[1] - staged_corner_[1],
                   point[2] - staged_corner_[2]}));
  }

  Point point_at(std::uint32_t place) const {
    const auto slice = static_cast<std::uint32_t>(pitches_[0]);
    const auto row = static_cast<std::uint32_t>(pitches_[1]);
    return {staged_corner_[0] + place / slice, staged_corner_[1] + place % slice / row,
            staged_corner_[2] + place % slice % row};
  }

  Surroundings surroundings() const {
    const auto side = [&](std::size_t a) {
      return Surroundings::Side{static_cast<std::int32_t>(tile_[a].size() + 2 * plane_[a].halo()),
                                static_cast<std::int32_t>(std::min(plane_[a].radius, kNear))};
    };
    return {static_cast<std::int32_t>(pitches_[0]), static_cast<std::int32_t>(pitches_[1]), side(1),
            side(2)};
  }

  bool is_in_tile(const Point& point) const {
    return point[1] >= tile_[1].begin && point[1] < tile_[1].end && point[2] >= tile_[2].begin &&
           point[2] < tile_[2].end;
  }

  core::Offsets offsets_of(const Point& point) const {
    core::Offsets offsets = origin_;
    for (std::size_t a = 0; a < 3; ++a) offsets.add(plane_[a].loop.step, point[a]);
    return offsets;
  }

  /// The part of the plane within `reach` of the range, and within the window's radius.
  core::Range around(std::size_t a, core::Range range, std::int64_t reach) const {
    const std::int64_t radius = std::min(plane_[a].radius, reach);
    return {std::max<std::int64_t>(range.begin - radius, 0),
            range.end + std::min(radius, plane_[a].loop.length - range.end)};
  }

  /// The tile and its halo as keys, with the lowest outside the plane.
  void stage() {
    const Box box{around(0, tile_[0], 1), around(1, tile_[1], 1), around(2, tile_[2], 1)};
    K* padded = keys_.data();
    for (std::int64_t z = box[0].begin; z < box[0].end; ++z) {
      const Point first{z, box[1].begin, box[2].begin};
      K* row = &keys_[place_of(first)];
      reader_.read(offsets_of(first), {box[2].size(), plane_[2].loop.step},
                   {box[1].size(), plane_[1].loop.step}, row, pitches_[1]);
      for (std::int64_t y = 0; y < box[1].size(); ++y, row += pitches_[1]) {
        while (padded != row) *padded++ = kLowest;
        padded += box[2].size();
      }
    }
    const Point last{tile_[0].end - 1 + plane_[0].halo(), tile_[1].end - 1 + plane_[1].halo(),
                     tile_[2].end - 1 + plane_[2].halo()};
    std::fill(padded, &keys_[place_of(last) + 1], kLowest);
  }

  /// The vectors cannot tell the lowest key from padding. It is a peak only with no neighbour that
  /// would win a tie, so at one end of each axis that the window spans.
  void offer_lowest(Shortlist<K>& peaks) {
    Box box = tile_;
    for (std::size_t a = 0; a < 3; ++a) {
      const std::int64_t end = plane_[a].loop.step.ordinal > 0 ? 0 : plane_[a].loop.length - 1;
      if (plane_[a].radius > 0)
        box[a] = {std::max(box[a].begin, end), std::min(box[a].end, end + 1)};
    }
    for_each_point(box, [&](const Point& point) {
      if (keys_[place_of(point)] == kLowest && wins_window(point, kLowest))
        peaks.offer(kLowest, offsets_of(point).ordinal);
    });
  }

  bool wins_window(const Point& point, K key) const {
    const std::int64_t widest = std::max({plane_[0].radius, plane_[1].radius, plane_[2].radius});
    for (std::int64_t reach = kNear;; reach = reach < widest / 4 ? 4 * reach : widest) {
      Neighbourhood box;
      core::Offsets corner{offsets_of(point).input, {}, 0};
      for (std::size_t a = 0; a < 3; ++a) {
        const core::Range range = around(a, {point[a], point[a] + 1}, reach);
        const core::Offsets& step = plane_[a].loop.step;
        box.sides[a] = {range.size(), step.input, step.ordinal};
        corner.add(step, range.begin - point[a]);
      }
      box.corner = input_ + corner.input;
      box.ordinal = corner.ordinal;
      if (!reader_.is_unbeaten(box, key)) return false;
      if (reach >= widest) return true;
    }
  }

  const std::byte* input_;
  Plane plane_;
  KeyReader<K> reader_;
  KeyKernels<K> kernels_;
  Stencil stencil_;
  Point pitches_{};
  std::vector<K> keys_;
  std::vector<std::int32_t> summits_;

  core::Offsets origin_{};
  Box tile_{};
  Point staged_corner_{};
};

}  // namespace argpeak::cpu
