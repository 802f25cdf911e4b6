// local_maxima and local_minima on the CPU. Each "field", which is one line, plane or volume, is
// searched on its own. Elements are compared as integer "keys" (core/key.h), whose order is
// reversed for minima, so the code speaks only of maxima. A field is converted to keys one "tile"
// at a time, which is a box small enough for the cache.
//
// Vector kernels first mark, in bitmaps, the elements that have no higher neighbour. Those with
// only lower neighbours are maxima. Those with an equal neighbour go to plateaus.cc, which adds the
// plateaus that are maxima. The filters for border, distance, prominence and k then clear bits. The
// remaining bits are copied into one bitmap of the whole input, from which the results are written
// in C order.
#include <algorithm>
#include <numeric>
#include <vector>

#include "core/odometer.h"
#include "cpu/extrema/extrema.h"
#include "cpu/extrema/field.h"
#include "cpu/peaks/key_tile.h"
#include "cpu/peaks/writer.h"
#include "cpu/threads/threads.h"

namespace argpeak::cpu {
namespace {

constexpr std::int64_t kWordBits = Bitmap::kWordBits;

/// Chooses the size of a tile along each axis of a field. If a row is split among several tiles,
/// the split is at multiples of 64 elements. So each 64-bit word of the bitmaps belongs to one
/// tile, and two threads never write to the same word.
Plane plane_of(const core::LocalPlan& plan) {
  // The most elements in a tile, chosen so that their keys fit the first-level cache.
  constexpr std::int64_t kTileKeys = 6144;
  // The longest row of a tile, for a field of one, two and three axes, and the most rows in each
  // slice of a volume's tile. The more axes a field has, the shorter the rows are, so that the tile
  // can extend along the other axes too without exceeding kTileKeys.
  constexpr std::int64_t kSignalRow = 960;
  constexpr std::int64_t kImageRow = 256;
  constexpr std::int64_t kVolumeRow = 64;
  constexpr std::int64_t kVolumeHeight = 12;
  Plane plane;
  const bool has_depth = plan.field[0].length > 1;
  const bool has_height = plan.field[1].length > 1;
  std::int64_t room = kTileKeys;
  for (std::size_t a = plan.field.size(); a-- > 0;) {
    std::int64_t longest = room;
    if (a == 2) longest = has_depth ? kVolumeRow : has_height ? kImageRow : kSignalRow;
    if (a == 1 && has_depth) longest = kVolumeHeight;
    plane[a] = {{plan.field[a], plan.field[a].length > 1 ? 1 : 0},
                std::min(plan.field[a].length, longest)};
    room /= plane[a].tile;
  }
  return plane;
}

int workers_for(std::int64_t elements, std::int64_t pieces) {
  // worker_count() chooses the number of threads from a job's size in bytes. Searching one element
  // is counted as reading this many bytes.
  constexpr double kBytesPerElement = 16;
  return static_cast<int>(std::min<std::int64_t>(
      worker_count(kBytesPerElement * static_cast<double>(elements)), pieces));
}

/// Searches fields one after another, and reuses its memory for each.
template <typename K>
class FieldSearch {
 public:
  FieldSearch(const core::LocalPlan& plan, Target target)
      : plan_(plan),
        target_(target),
        plane_(plane_of(plan)),
        tile_(plan, plane_, 1, 1, target),
        stencil_(tile_.touching()),
        kernels_(stencil_kernels<K>(target)),
        field_(plan),
        plateaus_(field_) {
    for (std::size_t a = 3; a-- > 0;) tiles_.push_back({plane_[a].tiles(), {}});
  }

  void search(const core::Offsets& origin, Bitmap& all) {
    field_.data = plan_.input.data() + origin.input;
    const std::int64_t tiles = core::iteration_count(tiles_);
    const int workers =
        tiles == 1 ? 1 : workers_for(field_.depth * field_.height * field_.width, tiles);
    for_each_share(workers, tiles, [&](int worker, Range share) {
      if (worker == 0) return mark(tile_, origin, share);
      KeyTile<K> own(plan_, plane_, 1, 1, target_);
      mark(own, origin, share);
    });
    if (plan_.border > 0) drop_at_border(field_);
    plateaus_.add_to(field_);
    if (plan_.filters_by_distance()) drop_near_better(field_, target_);
    if (field_.height == 1 && plan_.prominence != 0) drop_unprominent(field_);
    if (plan_.k < field_.depth * field_.height * field_.width) drop_beyond_k(field_, target_);
    enter(origin, all);
  }

 private:
  void mark(KeyTile<K>& tile, const core::Offsets& origin, Range share) {
    core::Odometer walk(tiles_, {}, share.begin);
    for (std::int64_t left = share.size(); left > 0; --left, walk.advance()) {
      const std::int64_t x = walk.counter(0) * plane_[2].tile;
      tile.stage(origin, tile_at(plane_, {walk.counter(2) * plane_[0].tile,
                                          walk.counter(1) * plane_[1].tile, x, 0}));
      for_each_point_in({tile.box[0], tile.box[1], {x, x + 1}, {0, 1}}, [&](const Point& point) {
        const std::int64_t word = (field_.row_at(point[0], point[1]) + x) / kWordBits;
        const K least_neighbour =
            plan_.key->omits_nan ? static_cast<K>(plan_.key->lowest) : tile.kLowest;
        kernels_.mark(&tile.keys[tile.place_of(point)], tile.box[2].size(), stencil_,
                      {static_cast<K>(plan_.least_key), least_neighbour, &field_.maxima.words[word],
                       &plateaus_.flat.words[word]});
      });
    }
  }

  /// Copies the field's maxima into `all`, the bitmap of the whole input, which has a bit for each
  /// element in C order. Other threads copy their fields at the same time, and a word of `all` may
  /// hold bits of several fields. So words are updated with an atomic OR, except for those in the
  /// middle of a row whose bits are adjacent, which no other field shares.
  void enter(const core::Offsets& origin, Bitmap& all) const {
    const auto add = [&](std::int64_t word, std::uint64_t bits) {
      if (bits != 0) __atomic_fetch_or(&all.words[word], bits, __ATOMIC_RELAXED);
    };
    const std::int64_t weight = plan_.field[2].step.ordinal;
    field_.for_each_row([&](std::int64_t z, std::int64_t y) {
      const std::int64_t row = field_.row_at(z, y);
      const std::int64_t first = offsets_in(plane_, origin, {z, y, 0, 0}).ordinal;
      if (weight != 1) {
        return field_.maxima.for_each({row, row + field_.width}, true, [&](std::int64_t place) {
          const std::int64_t ordinal = first + (place - row) * weight;
          add(ordinal / kWordBits, std::uint64_t{1} << ordinal % kWordBits);
        });
      }
      const std::int64_t shift = first % kWordBits;
      const std::int64_t words = core::divide_up(field_.width, kWordBits);
      std::uint64_t carried = 0;
      for (std::int64_t i = 0; i < words; ++i) {
        const std::uint64_t bits = field_.maxima.words[row / kWordBits + i];
        const std::uint64_t moved = bits << shift | carried;
        if (i == 0 || i == words - 1)
          add(first / kWordBits + i, moved);
        else
          all.words[first / kWordBits + i] = moved;
        carried = bits >> 1 >> (63 - shift);
      }
      add(first / kWordBits + words, carried);
    });
  }

  const core::LocalPlan& plan_;
  Target target_;
  Plane plane_;
  core::Loops tiles_;
  KeyTile<K> tile_;
  Stencil stencil_;
  StencilKernels<K> kernels_;
  Field field_;
  Plateaus plateaus_;
};

template <typename K>
void search_fields(const core::LocalPlan& plan, Bitmap& all) {
  const Target target = active_target();
  const std::int64_t fields = core::iteration_count(plan.fields);
  for_each_share(fields == 1 ? 1 : workers_for(core::iteration_count(plan.axes), fields), fields,
                 [&](int, Range share) {
                   FieldSearch<K> search(plan, target);
                   core::Odometer field(plan.fields, {}, share.begin);
                   for (std::int64_t left = share.size(); left > 0; --left, field.advance())
                     search.search(field.offsets(), all);
                 });
}

}  // namespace

Peaks run(const core::LocalPlan& plan) {
  if (plan.k == 0) return new_peaks(plan, 0);
  const std::int64_t size = core::iteration_count(plan.axes);
  Bitmap all(size);
  if (plan.key->width == 8) {
    search_fields<std::int64_t>(plan, all);
  } else {
    search_fields<std::int32_t>(plan, all);
  }

  // Each worker counts the maxima in its share first, so that it knows which rows of the results to
  // write.
  const int workers = worker_count(static_cast<double>(size));
  std::vector<std::int64_t> starts(workers + 1);
  for_each_share(workers, size,
                 [&](int worker, Range share) { starts[worker + 1] = all.count(share); });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Peaks results = new_peaks(plan, starts.back());
  for_each_share(workers, size, [&](int worker, Range share) {
    with_writer(plan, results, starts[worker], [&](auto writer) {
      writer.write_in_order([&](const auto& visit) { all.for_each(share, true, visit); });
    });
  });
  return results;
}

}  // namespace argpeak::cpu
