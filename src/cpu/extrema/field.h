// One line, plane or volume in a search for local maxima. Its places are bits of a bitmap, in C
// order. Each row starts a word, and is followed by at least one clear bit.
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

  /// Whether part of the range lies in the border of an axis of that length.
  bool is_outer(core::Range range, std::int64_t length) const {
    return length > 1 && (range.begin < plan.border || range.end > length - plan.border);
  }

  /// Calls visit(z, y) for the rows within `reach` of one, and for itself.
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
  std::int64_t pitch;
  /// Its first element.
  const std::byte* data = nullptr;
  /// Those that are left.
  Bitmap maxima;
};

/// Adds the centre of each plateau that is a maximum and keeps clear of the border.
class Plateaus {
 public:
  explicit Plateaus(const Field& field) : flat(field.places().end), unvisited_(0) {}

  void add_to(Field& field);

  /// The elements that have no higher neighbour, but an equal one.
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

/// The filters. Each clears bits of the field's maxima.
void drop_at_border(Field& field);
void drop_near_better(Field& field, Target target);
void drop_unprominent(Field& field);
void drop_beyond_k(Field& field, Target target);

}  // namespace argpeak::cpu
