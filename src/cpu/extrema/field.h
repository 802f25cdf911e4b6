// A "field" is one line, plane or volume of the input that is searched for local maxima on its own.
// Its axes are called z, y and x, and a "row" runs along x. For local_minima the comparisons are
// reversed, so a "maximum" here is then a minimum, and "higher" means lower.
//
// A field's maxima are kept as a bitmap, row after row, and an element's "place" is the index of
// its bit. Each row starts a new 64-bit word, and is followed by at least one clear bit, so that a
// run of set bits never continues into the next row.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/select_plan.h"
#include "cpu/extrema/bitmap.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

struct Field {
  explicit Field(const core::LocalPlan& own_plan)
      : plan(own_plan),
        depth(plan.field[0].length),
        height(plan.field[1].length),
        width(plan.field[2].length),
        pitch(core::round_up(width + 1, Bitmap::kWordBits)),
        maxima(places().end) {}

  core::Range places() const { return {0, depth * height * pitch}; }
  std::int64_t row_at(std::int64_t z, std::int64_t y) const { return (z * height + y) * pitch; }

  std::array<std::int64_t, 3> point_at(std::int64_t place) const {
    if (height == 1) return {0, 0, place};
    const std::int64_t row = place / pitch;
    const std::int64_t z = depth == 1 ? 0 : row / height;
    return {z, row - z * height, place - row * pitch};
  }

  const std::byte* element(std::int64_t z, std::int64_t y, std::int64_t x) const {
    return data + z * plan.field[0].step.input + y * plan.field[1].step.input +
           x * plan.field[2].step.input;
  }

  /// Whether any position in `range` is among the first or the last plan.border positions of an
  /// axis that is `length` long. Maxima in that border are dropped. An axis of length 1 has no
  /// border.
  bool is_outer(core::Range range, std::int64_t length) const {
    return length > 1 && (range.begin < plan.border || range.end > length - plan.border);
  }

  /// Calls visit(i, j) for each row of the field whose coordinates differ from (z, y) by at most
  /// `reach` each. That includes the row (z, y) itself.
  template <typename Visit>
  void for_each_row_near(std::int64_t z, std::int64_t y, std::int64_t reach,
                         const Visit& visit) const {
    for (std::int64_t i = std::max<std::int64_t>(z - reach, 0); i < std::min(z + reach + 1, depth);
         ++i) {
      for (std::int64_t j = std::max<std::int64_t>(y - reach, 0);
           j < std::min(y + reach + 1, height); ++j)
        visit(i, j);
    }
  }

  template <typename Visit>
  void for_each_row(const Visit& visit) const {
    for_each_row_near(0, 0, depth + height, visit);
  }

  const core::LocalPlan& plan;
  std::int64_t depth;
  std::int64_t height;
  std::int64_t width;
  /// The number of places from one row to the next.
  std::int64_t pitch;
  /// The address of the field's first element.
  const std::byte* data = nullptr;
  /// A bit for each maximum that no filter has dropped so far.
  Bitmap maxima;
};

/// Finds the maxima that are plateaus, which are connected sets of equal elements.
class Plateaus {
 public:
  explicit Plateaus(const Field& field) : flat(field.places().end), unvisited_(0) {}

  /// Adds one element to the field's maxima for each plateau that has only lower neighbours and
  /// keeps clear of the border. It is the element nearest the plateau's centroid.
  void add_to(Field& field);

  /// A bit for each element that has an equal neighbour, but no higher one.
  Bitmap flat;

  struct Run {
    std::int64_t z;
    std::int64_t y;
    core::Range x;
  };

 private:
  Bitmap unvisited_;
  std::vector<Run> runs_;
};

/// The filters for the options border, distance, prominence and k. Each clears the bits of the
/// maxima that it drops.
void drop_at_border(Field& field);
void drop_near_better(Field& field, Target target);
void drop_unprominent(Field& field);
void drop_beyond_k(Field& field, Target target);

}  // namespace argpeak::cpu
