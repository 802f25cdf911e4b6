// Checks one element against ever larger boxes of its window, so that a wide window costs little
// more than a narrow one.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>

#include "cpu/peaks/cells.h"
#include "cpu/peaks/crossovers.h"
#include "cpu/peaks/key_tile.h"

namespace argpeak::cpu {

template <typename K>
class WindowCheck {
 public:
  WindowCheck(const core::PeakPlan& plan, const Plane& plane, KeyReader<K>& reader, Target target)
      : widest(widest_radius(plane)),
        plan_(plan),
        plane_(plane),
        reader_(reader),
        reach_without_cells_(reach_without_cells(plane)) {
    if (plane[2].cell > 1) cells.emplace(plan, plane, reader, target);
  }

  /// The plane starts at `origin`, and the tile's channels at `first_channel`.
  void move_to(const core::Offsets& origin, std::int64_t first_channel) {
    origin_ = origin;
    if (cells) cells->move_to(origin, first_channel);
  }

  TileBox box_around(const Point& point, std::int64_t reach) const {
    TileBox box;
    for (std::size_t a = 0; a < kTileAxes; ++a)
      box[a] = plane_[a].around({point[a], point[a] + 1}, reach);
    return box;
  }

  /// It has beaten all in that box, and probably all within `reach`.
  bool wins_window(const Point& point, K key, TileBox beaten, std::int64_t reach) {
    do {
      reach = reach < widest / 4 ? std::max<std::int64_t>(4 * reach, 1) : widest;
      const TileBox box = box_around(point, reach);
      if (!(cells && reach > reach_without_cells_ ? wins_cells(*cells, point, key, beaten, box)
                                                  : wins_box(point, key, box)))
        return false;
      beaten = box;
    } while (reach < widest);
    return true;
  }

  bool wins_box(const Point& point, K key, const TileBox& box) const {
    Neighbourhood around;
    core::Offsets corner{offsets_in(plane_, origin_, point).input, {}, 0};
    for (std::size_t a = 0; a < around.sides.size(); ++a) {
      const core::Offsets& step = plane_[a].loop.step;
      around.sides[a] = {box[a].size(), step.input, step.ordinal};
      corner.add(step, box[a].begin - point[a]);
    }
    around.corner = plan_.input.data() + corner.input;
    around.ordinal = corner.ordinal;
    return reader_.is_unbeaten(around, key);
  }

  /// Its best key is known.
  Point winner_of(const TileBox& cell, K best) const {
    const Point first{cell[0].begin, cell[1].begin, cell[2].begin, cell[3].begin};
    const Patch patch{plan_.input.data() + offsets_in(plane_, origin_, first).input, cell[1].size(),
                      plane_[1].loop.step.input, cell[2].size(), plane_[2].loop.step.input};
    Point winner = first;
    std::int64_t least_ordinal = INT64_MAX;
    for (std::uint64_t left = reader_.reaching(patch, best); left != 0; left &= left - 1) {
      const int place = std::countr_zero(left);
      const int row = patch.rows == 1 ? 0 : place / 4;
      const Point point{first[0], first[1] + row, first[2] + (place - 4 * row), first[3]};
      const std::int64_t ordinal = offsets_in(plane_, {}, point).ordinal;
      if (ordinal < least_ordinal) winner = point;
      least_ordinal = std::min(least_ordinal, ordinal);
    }
    return winner;
  }

  /// The largest radius.
  std::int64_t widest;
  std::optional<Cells<K>> cells;

 private:
  bool wins_cells(Cells<K>& own, const Point& point, K key, const TileBox& beaten,
                  const TileBox& box) const {
    return own.all_of(box, key, [&](TileBox cell, K best) {
      bool is_whole = true;
      bool is_beaten = true;
      for (std::size_t a = 0; a < kChannels; ++a) {
        const core::Range part{std::max(cell[a].begin, box[a].begin),
                               std::min(cell[a].end, box[a].end)};
        is_whole &= part.size() == cell[a].size();
        is_beaten &= part.begin >= beaten[a].begin && part.end <= beaten[a].end;
        cell[a] = part;
      }
      return is_beaten || (!(is_whole && best > key) && wins_box(point, key, cell));
    });
  }

  const core::PeakPlan& plan_;
  const Plane& plane_;
  const KeyReader<K>& reader_;
  std::int64_t reach_without_cells_;
  core::Offsets origin_{};
};

}  // namespace argpeak::cpu
