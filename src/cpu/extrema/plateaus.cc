// Finds the local maxima that are plateaus: connected regions of equal elements. A "field" is the
// line, plane or volume that is searched, and a "place" is the index of an element's bit in the
// field's bitmaps (field.h). A "run" is a range of adjacent elements in one row.
//
// An earlier pass has marked an element "flat" if it has an equal neighbour and no higher one. Two
// flat elements that touch must be equal, since neither is higher than the other. So a plateau is a
// connected set of flat bits, and a flood fill can collect it, a run at a time, without reading its
// values. Only the elements around it are read, to see whether they are all lower.
#include <algorithm>
#include <span>
#include <utility>

#include "cpu/extrema/field.h"

namespace argpeak::cpu {
namespace {

using core::Range;
using core::Wide;
using Run = Plateaus::Run;

/// Decides from the elements around a plateau whether it is a maximum. All of them must be lower
/// than the plateau or be omitted NaNs, and at least one must not be an omitted NaN.
template <typename T>
class Verdict {
 public:
  Verdict(const core::KeyRule& rule, const core::ScalarKey<T>& keys, const std::byte* member)
      : keys_(keys), kind_(rule.kind), own_(keys.encode(kind_, core::load<T>(member))) {}

  /// Records one neighbour of the plateau that is not marked flat. A higher neighbour rules out
  /// ("spoils") the plateau as a maximum, and so does an equal one. An equal neighbour really
  /// belongs to the plateau, and it can lack the flat mark only because it touches a higher
  /// element.
  void meet(const std::byte* neighbour) {
    const T key = keys_.encode(kind_, core::load<T>(neighbour));
    is_spoiled_ |= key >= own_;
    has_neighbour_ |= !keys_.is_omitted(key);
  }

  bool is_spoiled() const { return is_spoiled_; }
  bool is_maximum() const { return !is_spoiled_ && has_neighbour_; }

 private:
  const core::ScalarKey<T>& keys_;
  core::KeyKind kind_;
  T own_;
  bool is_spoiled_ = false;
  bool has_neighbour_ = false;
};

bool is_at_border(const Field& field, const Run& run) {
  return field.is_outer({run.z, run.z + 1}, field.depth) ||
         field.is_outer({run.y, run.y + 1}, field.height) || field.is_outer(run.x, field.width);
}

/// Returns the place of the plateau's element that is nearest to its centroid and, among equally
/// near ones, first in C order. The arithmetic is exact, for which the sums need more than 64 bits.
std::int64_t centre_of(const Field& field, std::span<const Run> runs) {
  // `sums` adds up the z, y and x of all the plateau's elements, so the centroid is sums / count.
  // To keep later products small, z and y are measured from the first run, and x is afterwards
  // measured from `column`.
  const Run& first = runs[0];
  Wide count = 0;
  std::array<Wide, 3> sums{};
  for (const Run& run : runs) {
    const Wide length = run.x.size();
    count += length;
    sums[0] += length * (run.z - first.z);
    sums[1] += length * (run.y - first.y);
    sums[2] += length * (run.x.begin + run.x.end - 1) / 2;
  }
  // Find the column nearest the centroid, or the lower one if two are equally near.
  const auto column = static_cast<std::int64_t>((2 * sums[2] + count - 1) / (2 * count));
  sums[2] -= count * column;
  std::pair<Wide, std::int64_t> best;
  std::int64_t centre = -1;
  const auto& [layers, rows, columns] = field.plan.field;
  for (const Run& run : runs) {
    const std::int64_t x = std::clamp(column, run.x.begin, run.x.end - 1);
    const std::array<Wide, 3> at{run.z - first.z, run.y - first.y, x - column};
    // `at` is this run's element nearest to the centroid. The runs' elements are ranked by their
    // squared distance from the centroid, and then by their position in C order (their ordinal).
    // Along one axis, count * (at - sum / count)^2 = at * (count * at - 2 * sum) + sum^2 / count.
    // The last term is the same for every element, so leaving it out keeps the order and needs only
    // integers.
    std::pair<Wide, std::int64_t> own{
        0, run.z * layers.step.ordinal + run.y * rows.step.ordinal + x * columns.step.ordinal};
    for (std::size_t a = 0; a < at.size(); ++a) own.first += at[a] * (count * at[a] - 2 * sums[a]);
    if (centre >= 0 && own >= best) continue;
    best = own;
    centre = field.row_at(run.z, run.y) + x;
  }
  return centre;
}

/// Adds the plateaus that are maxima in a field that is a single row. No flood fill is needed
/// there, because each plateau is one run with at most two neighbours.
template <typename T>
void add_in_line(Field& field, const Bitmap& flat) {
  const core::ScalarKey<T> keys(*field.plan.key);
  for (Range x{0, 0}; (x.begin = flat.find({x.end, field.width}, true)) < field.width;) {
    x.end = flat.find({x.begin, field.width}, false);
    Verdict<T> verdict(*field.plan.key, keys, field.element(0, 0, x.begin));
    if (x.begin > 0) verdict.meet(field.element(0, 0, x.begin - 1));
    if (x.end < field.width) verdict.meet(field.element(0, 0, x.end));
    if (verdict.is_maximum() && !is_at_border(field, {0, 0, x}))
      field.maxima.set((x.begin + x.end - 1) / 2);
  }
}

template <typename T>
class Flood {
 public:
  Flood(Field& field, const Bitmap& flat, Bitmap& unvisited, std::vector<Run>& runs)
      : field_(field), flat_(flat), unvisited_(unvisited), runs_(runs), keys_(*field.plan.key) {}

  /// Floods each plateau that has an unvisited element in this row, and adds it if it is a maximum.
  void start_in(std::int64_t z, std::int64_t y) {
    const std::int64_t row = field_.row_at(z, y);
    const std::int64_t end = row + field_.width;
    for (std::int64_t place = row; (place = unvisited_.find({place, end}, true)) < end;) {
      runs_.clear();
      take_runs(z, y, {place, place + 1});
      Verdict<T> verdict(*field_.plan.key, keys_, field_.element(z, y, place - row));
      bool is_outer = false;
      // The list of the plateau's runs is also the queue of those to visit: look_around() appends
      // to it.
      for (std::size_t next = 0; next < runs_.size(); ++next) {
        is_outer = is_outer || is_at_border(field_, runs_[next]);
        look_around(runs_[next], verdict);
      }
      if (verdict.is_maximum() && !is_outer) field_.maxima.set(centre_of(field_, runs_));
    }
  }

 private:
  /// Adds each unvisited run that overlaps these places of a row to the plateau, and marks it
  /// visited.
  void take_runs(std::int64_t z, std::int64_t y, Range places) {
    const std::int64_t row = field_.row_at(z, y);
    while ((places.begin = unvisited_.find(places, true)) < places.end) {
      const Range run{unvisited_.start_of_run(places.begin),
                      unvisited_.find({places.begin, row + field_.pitch}, false)};
      unvisited_.clear(run);
      runs_.push_back({z, y, {run.begin - row, run.end - row}});
      places.begin = std::min(run.end, places.end);
    }
  }

  void look_around(const Run run, Verdict<T>& verdict) {
    const Range x{std::max<std::int64_t>(run.x.begin - 1, 0),
                  std::min(run.x.end + 1, field_.width)};
    field_.for_each_row_near(run.z, run.y, 1, [&](std::int64_t z, std::int64_t y) {
      const std::int64_t row = field_.row_at(z, y);
      const Range places{row + x.begin, row + x.end};
      if (z != run.z || y != run.y) take_runs(z, y, places);
      if (verdict.is_spoiled()) return;
      const std::byte* elements = field_.element(z, y, 0);
      const std::int64_t step = field_.plan.field[2].step.input;
      flat_.for_each(places, false,
                     [&](std::int64_t place) { verdict.meet(elements + (place - row) * step); });
    });
  }

  Field& field_;
  const Bitmap& flat_;
  Bitmap& unvisited_;
  std::vector<Run>& runs_;
  core::ScalarKey<T> keys_;
};

}  // namespace

void Plateaus::add_to(Field& field) {
  core::with_width(field.plan.input.width, [&](auto zero) {
    using T = decltype(zero);
    if (field.height == 1) return add_in_line<T>(field, flat);
    unvisited_ = flat;
    Flood<T> flood(field, flat, unvisited_, runs_);
    field.for_each_row([&](std::int64_t z, std::int64_t y) { flood.start_in(z, y); });
  });
}

}  // namespace argpeak::cpu
