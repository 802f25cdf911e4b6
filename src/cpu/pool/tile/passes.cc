// Turns one pass over a tile (see pass_list.h) into folds. A fold (fold.h) is one call of the
// comparison kernel. It has a list of taps, which are the offsets of a window's elements, and two
// lists of places, `groups` and `walk`. The kernel pools one SIMD vector at the sum of each entry
// of `groups` and each entry of `walk`. Normally `walk` steps through a run, which is a row of
// results or else one point's channels, and `groups` lists the start of every run.
//
// All the windows of a fold have the same taps. Padding cuts some windows short, so a pass needs a
// separate fold for each shape of window that it has. A lane is one element of a SIMD vector. A
// position is the part of the best element's index that the kernel keeps in a lane.
#include <cstring>

#include "cpu/pool/tile/pass_list.h"

namespace argpeak::cpu {
namespace {

Range window_of(const Step& step, std::int64_t i) {
  if (!step.clipped.empty()) return step.clipped[i];
  const std::int64_t slot = step.first + i * step.stride;
  return {slot, slot + std::ssize(step.taps)};
}

/// Returns the distinct numbers of taps that the step's windows have. For windows of 3 with a
/// padding of 1, for example, those are 2 and 3.
std::span<const std::int64_t> counts_of(const Step& step, Arena& arena) {
  const std::span<std::int64_t> counts =
      arena.list<std::int64_t>(std::min<std::int64_t>(step.outputs, std::ssize(step.taps)));
  auto end = counts.begin();
  for (std::int64_t i = 0; i < (step.clipped.empty() ? 1 : step.outputs); ++i) {
    if (std::find(counts.begin(), end, window_of(step, i).size()) == end)
      *end++ = window_of(step, i).size();
  }
  return {counts.begin(), end};
}

/// The kernel takes kSideBySide groups at a time, so this pads a list to a multiple of that by
/// repeating its last place. The repeats are harmless, because they only store the same result
/// again.
std::span<const Place> in_groups(std::span<const Place> places, Arena& arena) {
  if (places.size() % kSideBySide == 0) return places;
  const std::span<Place> groups =
      arena.list<Place>(core::round_up(std::ssize(places), kSideBySide));
  std::fill(std::copy(places.begin(), places.end(), groups.begin()), groups.end(), places.back());
  return groups;
}

/// For a fold that has a single row. Rewrites the row's evenly spaced places as two lists: four
/// neighbouring places, to serve as the groups, and a walk that advances four places at a time. The
/// walk's last step is moved back to end with the row. The kernel then has four different vectors
/// to work on at once, and the lists are about a quarter as long as a list of every place.
std::array<std::span<const Place>, 2> in_quads(const Place& row, std::span<const Place> places,
                                               Arena& arena) {
  const auto moved = [&](Place place, std::int64_t steps) {
    place.from += steps * (places[1].from - places[0].from);
    place.values += steps * (places[1].values - places[0].values);
    place.indices += steps * (places[1].indices - places[0].indices);
    place.lanes += static_cast<std::int32_t>(steps * (places[1].lanes - places[0].lanes));
    place.prefetches = true;
    return place;
  };
  const std::span<Place> quad = arena.list<Place>(kSideBySide);
  for (std::int64_t i = 0; i < kSideBySide; ++i) quad[i] = moved(row, i);
  const std::span<Place> walk = arena.list<Place>(core::divide_up(std::ssize(places), kSideBySide));
  for (std::int64_t i = 0; i + 1 < std::ssize(walk); ++i)
    walk[i] = moved(places[0], i * kSideBySide);
  walk.back() = moved(places.back(), 1 - kSideBySide);
  return {quad, walk};
}

}  // namespace

PassWriter::PassWriter(const TileShape& tile_shape, const Sides& sides, const TileAreas& areas,
                       PassList& pass_list)
    : tile_shape_(tile_shape),
      areas_(areas),
      pass_list_(pass_list),
      lanes_(tile_shape.lanes()),
      sides_(sides),
      from_(areas.from.steps) {
  if (tile_shape.is_along_rows) from_[kX] = sides[kChannels] * tile_shape.width;
}

bool PassWriter::needs_picking(const Step& x) const {
  return tile_shape_.is_along_rows && x.stride > (sides_[kChannels] == 1 ? 2 : 1);
}

void PassWriter::add(const Spatial<Step>& given, Sink sink) {
  // If vectors run along a row, the fold's walk steps through all the windows of the row, and `x`
  // describes them. The groups then need only the start of each row, so `steps` says that a row has
  // one window.
  Spatial<Step> steps = given;
  const Step x = tile_shape_.is_along_rows ? given[kX] : Step{1, {}};
  if (tile_shape_.is_along_rows) steps[kX] = {1, x.taps};
  const std::int64_t run = x.outputs * sides_[kChannels];

  Fold fold{};
  fold.source = source_;
  fold.lanes = std::min(run, lanes_);
  fold.sink = needs_picking(x) ? Sink::picked : sink;
  fold.takes_evens = x.stride == 2 && !needs_picking(x);
  lay_out(steps, run, fold.sink);
  fold.walk = walk_of(x, run, fold);
  const std::int64_t origin = sink != Sink::scratch ? add_lane_origins(x, fold) : 0;
  for (const std::int64_t deep : counts_of(steps[kZ], pass_list_.arena)) {
    for (const std::int64_t high : counts_of(steps[kY], pass_list_.arena)) {
      for (const std::int64_t wide : counts_of(steps[kX], pass_list_.arena))
        add_shape(steps, {deep, high, wide}, origin, fold);
    }
  }
  for (std::size_t i = 0; i < given.size(); ++i) sides_[i] = given[i].outputs;
  from_ = values_;
  source_ = source_ == 0 ? 1 : 0;
}

void PassWriter::lay_out(const Spatial<Step>& steps, std::int64_t run, Sink sink) {
  values_ = areas_.values.steps;
  indices_ = areas_.indices.steps;
  if (sink == Sink::outputs) return;
  // Lay out the pass's results in scratch memory. Each run is rounded up to whole vectors. With
  // Sink::picked it gets one vector more, because those stores write garbage past their results. A
  // step that is a multiple of kAliasingBytes is lengthened by a cache line, or the runs would all
  // compete for the same few sets of the cache.
  constexpr std::int64_t kAliasingBytes = 1024;
  std::int64_t bytes =
      core::round_up(run + (sink == Sink::picked ? lanes_ : 0), lanes_) * tile_shape_.width;
  for (const std::size_t i : {kX, kY, kZ}) {
    values_[i] = bytes;
    bytes *= steps[i].outputs;
    if (bytes % kAliasingBytes == 0) bytes += kCacheLine;
  }
  values_[kPlanes] = bytes;
  if (tile_shape_.is_along_rows) values_[kX] = sides_[kChannels] * tile_shape_.width;
  pass_list_.scratch_bytes = std::max(pass_list_.scratch_bytes, bytes * sides_[kPlanes]);
}

std::span<Place> PassWriter::walk_of(const Step& x, std::int64_t run, Fold& fold) {
  const std::int64_t width = tile_shape_.width;
  const std::int64_t pixel = sides_[kChannels];
  const bool picks = fold.sink == Sink::picked;
  // The next three are counted in elements. `results` is how many results one vector gives,
  // `last_tap` is the distance from a window's first tap to its last along the row, and `row` is
  // the length of the row that is read.
  const std::int64_t results = picks ? ((lanes_ - pixel) / (x.stride * pixel) + 1) * pixel : lanes_;
  const std::int64_t last_tap = x.taps.empty() ? 0 : x.taps.back().slots * pixel;
  const std::int64_t row = tile_shape_.is_along_rows ? sides_[kX] * pixel : pixel;
  const std::span<Place> walk = pass_list_.arena.list<Place>(core::divide_up(run, results));
  std::int64_t line = INT64_MIN / 2;
  for (std::int64_t i = 0; i < std::ssize(walk); ++i) {
    // If the run is not a whole number of vectors, the last vector is moved back to end with the
    // run, and so repeats some results of the vector before it. Picked stores need no such move,
    // because they are allowed to write past the run.
    const std::int64_t to = picks ? i * results : std::min(i * lanes_, run - fold.lanes);
    const std::int64_t from = x.first * pixel + to * x.stride;
    const std::int64_t end =
        from + last_tap + (std::min(results, run - to) - pixel) * x.stride + pixel;
    const bool prefetches = from * width >= line + kCacheLine || lanes_ * width >= kCacheLine;
    if (prefetches) line = from * width;
    walk[i] = {from * width,
               to * width,
               to * areas_.indices.width,
               0,
               static_cast<std::int32_t>(to * width),
               from < 0 || end > row,
               prefetches};
  }
  if (picks) fold.picking = picking_for(x.stride);
  if (walk.front().is_edge || walk.back().is_edge) {
    const std::int64_t before = std::max<std::int64_t>(-walk.front().from, 0);
    const std::int64_t end =
        std::max(walk.back().from + (last_tap + 2 * lanes_) * width, row * width);
    const std::span<std::byte> inside = pass_list_.arena.list<std::byte>(before + end);
    std::memset(inside.data(), 0, inside.size());
    std::memset(inside.data() + before, -1, static_cast<std::size_t>(row * width));
    fold.inside = inside.data() + before;
  }
  return walk;
}

/// Returns the shuffle for a pass that pools a window at every column. The shuffle keeps the lanes
/// of every `stride`-th column, where the real windows start, and packs them together.
const Picking* PassWriter::picking_for(std::int64_t stride) {
  constexpr std::int64_t kBlock = 16;
  const std::int64_t width = tile_shape_.width;
  const std::int64_t pixel = sides_[kChannels];
  Picking& picking = pass_list_.arena.list<Picking>(1)[0];
  picking = {};
  std::int64_t picked = 0;
  for (std::int64_t lane = 0; lane < lanes_; ++lane) {
    const std::int64_t block = lane * width / kBlock;
    if (lane * width % kBlock == 0) picking.offsets[block] = picked;
    const std::int64_t channel = lane % (stride * pixel);
    if (channel >= pixel || lane - channel + pixel > lanes_) continue;
    if (width >= 4) core::store_index(&picking.order[picked], width, lane);
    for (std::int64_t byte = 0; byte < width && width < 4; ++byte)
      picking.order[block * kBlock + picked - picking.offsets[block] + byte] =
          static_cast<std::byte>(lane * width % kBlock + byte);
    picked += width;
  }
  return &picking;
}

/// The lanes of a vector work on different windows or channels, so their indices start from
/// different origins. This makes the table of those origins, `fold.lane_origins`. In the last pass
/// the smallest origin is subtracted from every entry, because the kernel reads lanes as unsigned.
/// Returns the amount that was subtracted, which the caller must add to the origin of every group.
std::int64_t PassWriter::add_lane_origins(const Step& x, Fold& fold) {
  const bool is_last = fold.sink == Sink::outputs;
  const std::int64_t pixel = sides_[kChannels];
  const std::int64_t weight = is_last ? tile_shape_.channel_weight : 0;
  if (x.origins.empty() && weight == 0) return 0;
  const std::int64_t shared = is_last ? (x.origins.empty() ? 0 : x.origins[0]) +
                                            std::min<std::int64_t>(weight * (pixel - 1), 0)
                                      : 0;
  const std::int64_t count = std::max(x.outputs * pixel, lanes_);
  fold.lane_origins = core::with_width(tile_shape_.width, [&](auto zero) {
    using T = decltype(zero);
    const std::span<T> table = pass_list_.arena.list<T>(count);
    std::fill(table.begin() + x.outputs * pixel, table.end(), T{0});
    for (std::int64_t channel = 0; channel < pixel; ++channel) {
      for (std::int64_t i = 0; i < x.outputs; ++i)
        table[i * pixel + channel] =
            static_cast<T>((x.origins.empty() ? 0 : x.origins[i]) + channel * weight - shared);
    }
    return reinterpret_cast<const std::byte*>(table.data());
  });
  return shared;
}

void PassWriter::add_shape(const Spatial<Step>& steps, const Spatial<std::int64_t>& counts,
                           std::int64_t origin, Fold fold) {
  Spatial<std::span<Place>> parts;
  for (std::size_t axis = 0; axis < steps.size(); ++axis) {
    const Step& step = steps[axis];
    parts[axis] = pass_list_.arena.list<Place>(step.outputs);
    std::size_t found = 0;
    for (std::int64_t i = 0; i < step.outputs; ++i) {
      if (window_of(step, i).size() != counts[axis]) continue;
      parts[axis][found++] = {window_of(step, i).begin * from_[axis],
                              i * values_[axis],
                              i * indices_[axis],
                              step.origins.empty() ? 0 : step.origins[i],
                              0,
                              false,
                              true};
    }
    parts[axis] = parts[axis].first(found);
  }
  const std::span<Place> groups = pass_list_.arena.list<Place>(
      sides_[kPlanes] * std::ssize(parts[kZ]) * std::ssize(parts[kY]) * std::ssize(parts[kX]));
  Place* next = groups.data();
  const std::int64_t plane_weight = fold.sink == Sink::outputs ? tile_shape_.plane_weight : 0;
  for (std::int64_t p = 0; p < sides_[kPlanes]; ++p) {
    for (const Place& z : parts[kZ]) {
      for (const Place& y : parts[kY]) {
        for (const Place& x : parts[kX]) {
          *next++ = {p * from_[kPlanes] + z.from + y.from + x.from,
                     p * values_[kPlanes] + z.values + y.values + x.values,
                     p * indices_[kPlanes] + z.indices + y.indices + x.indices,
                     origin + p * plane_weight + z.origin + y.origin + x.origin,
                     0,
                     false,
                     true};
        }
      }
    }
  }
  fold.groups = groups;
  list_taps(steps, counts, fold);
  add_folds(fold);

  Range reads{fold.walk.front().from,
              fold.walk.back().from + (fold.takes_evens ? 2 : 1) * lanes_ * tile_shape_.width};
  const auto widen = [&](const auto& items, auto offset) {
    const auto [least, most] =
        std::minmax_element(items.begin(), items.end(),
                            [&](const auto& a, const auto& b) { return a.*offset < b.*offset; });
    reads = {reads.begin + *least.*offset, reads.end + *most.*offset};
  };
  widen(groups, &Place::from);
  widen(fold.taps, &Tap::offset);
  if (source_ >= 0) pass_list_.scratch_bytes = std::max(pass_list_.scratch_bytes, reads.end);
  if (source_ < 0)
    pass_list_.reads = {std::min(pass_list_.reads.begin, reads.begin),
                        std::max(pass_list_.reads.end, reads.end)};
}

void PassWriter::list_taps(const Spatial<Step>& steps, const Spatial<std::int64_t>& counts,
                           Fold& fold) {
  const std::span<Tap> taps = pass_list_.arena.list<Tap>(counts[kZ] * counts[kY] * counts[kX]);
  const std::span<std::int64_t> fresh = pass_list_.arena.list<std::int64_t>(2 * std::ssize(taps));
  const bool takes_two_lines = fold.takes_evens && lanes_ * tile_shape_.width == kCacheLine;
  std::size_t listed = 0;
  std::size_t prefetched = 0;
  for_each_point(
      {{{0, counts[kZ]}, {0, counts[kY]}, {0, counts[kX]}}},
      [&](const Spatial<std::int64_t>& number) {
        Tap& tap = taps[listed++];
        tap = {0, steps[kX].taps[number[kX]].slots * from_[kX], 0};
        bool is_fresh = true;
        for (std::size_t i = 0; i < steps.size(); ++i) {
          tap.offset += steps[i].taps[number[i]].slots * from_[i];
          tap.position += steps[i].taps[number[i]].position;
          is_fresh &=
              number[i] + steps[i].stride >= counts[i] || (i == kX && tile_shape_.is_along_rows);
        }
        if (!is_fresh ||
            (prefetched > 0 &&
             std::abs(tap.offset - fresh[prefetched - (takes_two_lines ? 2 : 1)]) < kCacheLine))
          return;
        fresh[prefetched++] = tap.offset;
        if (takes_two_lines) fresh[prefetched++] = tap.offset + kCacheLine;
      });
  if (tile_shape_.prefers_last) std::reverse(taps.begin(), taps.end());
  fold.taps = taps;
  fold.fresh = fresh.first(prefetched);
}

/// Appends a fold to the pass list. The kernel takes kSideBySide groups at once, so with only one
/// group, for example, three quarters of its work would be repeats. Where that wastes less, the two
/// lists are exchanged: the walk's places become the groups. Places that touch padding cannot be
/// groups, so the fold is then split into a left edge, an exchanged middle and a right edge.
void PassWriter::add_folds(const Fold& fold) {
  const auto is_inner = [](const Place& place) { return !place.is_edge; };
  const auto begin = std::find_if(fold.walk.begin(), fold.walk.end(), is_inner);
  const auto end = std::find_if_not(begin, fold.walk.end(), is_inner);
  const std::int64_t groups = std::ssize(fold.groups);
  const std::int64_t inner = end - begin;
  const auto add_part = [&](std::span<const Place> side_by_side, std::span<const Place> walk) {
    if (walk.empty()) return;
    Fold& part = pass_list_.folds.emplace_back(fold);
    part.groups = in_groups(side_by_side, pass_list_.arena);
    part.walk = walk;
  };
  // With this many groups, the repeats are too small a share of the work to justify a split.
  constexpr std::int64_t kEnoughGroups = 3 * kSideBySide;
  if (groups >= kEnoughGroups ||
      core::round_up(groups, kSideBySide) * inner <= core::round_up(inner, kSideBySide) * groups)
    return add_part(fold.groups, fold.walk);
  // The left edge, the middle and the right edge must run in that order. With Sink::picked, each
  // store writes garbage past its results, which the part to its right must then overwrite.
  add_part(fold.groups, {fold.walk.begin(), begin});
  if (groups == 1 && inner > kSideBySide && fold.sink != Sink::picked) {
    const auto [quad, walk] = in_quads(fold.groups[0], {begin, end}, pass_list_.arena);
    add_part(quad, walk);
  } else {
    add_part({begin, end}, fold.groups);
  }
  add_part(fold.groups, {end, fold.walk.end()});
}

}  // namespace argpeak::cpu
