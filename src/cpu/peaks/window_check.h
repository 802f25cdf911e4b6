// Checks one element against ever larger boxes of its window, so that a wide window costs little
// more than a narrow one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>

#include "core/dtype.h"
#include "cpu/peaks/cells.h"
#include "cpu/peaks/key_tile.h"
#include "cpu/peaks/tiling.h"

namespace argpeak::cpu {

template <typename K>
class WindowCheck {
 public:
  WindowCheck(const core::PeakPlan& plan, const Plane& plane, const KeyReader<K>& reader,
              Target target)
      : widest(widest_radius(plane)),
        plan_(plan),
        plane_(plane),
        reader_(reader),
        reach_without_cells_(reach_without_cells()) {
    if (widest > reach_without_cells_) cells.emplace(plan, plane, target);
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

  Point winner_of(const TileBox& cell) const {
    return core::with_width(plan_.input.width, [&](auto zero) {
      using T = decltype(zero);
      const core::ScalarKey<T> keys(*plan_.key);
      const core::KeyKind kind = plan_.key->kind;
      const Point first{cell[0].begin, cell[1].begin, cell[2].begin, cell[3].begin};
      const std::byte* corner = plan_.input.data() + offsets_in(plane_, origin_, first).input;
      const core::Offsets down = plane_[1].loop.step;
      const core::Offsets across = plane_[2].loop.step;
      T best = std::numeric_limits<T>::min();
      std::int64_t best_ordinal = INT64_MAX;
      std::int64_t place = 0;
      for (std::int64_t y = 0; y < cell[1].size(); ++y) {
        for (std::int64_t x = 0; x < cell[2].size(); ++x) {
          const T key =
              keys.encode(kind, core::load<T>(corner + y * down.input + x * across.input));
          const std::int64_t ordinal = y * down.ordinal + x * across.ordinal;
          // Arithmetic, because a branch would often be wrong.
          const std::int64_t wins =
              -std::int64_t{(key > best) | ((key == best) & (ordinal < best_ordinal))};
          place ^= (place ^ (y * Cells<K>::kSide + x)) & wins;
          best_ordinal ^= (best_ordinal ^ ordinal) & wins;
          best = std::max(best, key);
        }
      }
      return Point{first[0], first[1] + place / Cells<K>::kSide, first[2] + place % Cells<K>::kSide,
                   first[3]};
    });
  }

  /// The largest radius.
  std::int64_t widest;
  std::optional<Cells<K>> cells;

 private:
  std::int64_t reach_without_cells() const {
    if (plane_[kChannels].tile == 1) return INT64_MAX;
    if (plane_[1].loop.length == 1) return wide_reach(plane_);
    if (plane_[1].radius < 2 || plane_[2].radius < 2) return INT64_MAX;
    return plane_[0].radius > 0 ? wide_reach(plane_) : Cells<K>::kCoveringRadius - 1;
  }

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
