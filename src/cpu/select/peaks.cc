// Shares a search's tiles among threads, and puts their peaks together.
#include <algorithm>
#include <tuple>
#include <vector>

#include "core/odometer.h"
#include "cpu/select/peak_tiles.h"
#include "cpu/select/select.h"
#include "cpu/threads.h"

namespace argpeak::cpu {
namespace {

struct Peak {
  std::int64_t group;
  std::int64_t key;
  std::int64_t ordinal;

  bool operator<(const Peak& other) const {
    return std::tie(group, other.key, ordinal) < std::tie(other.group, key, other.ordinal);
  }
};

struct TiledPlan {
  explicit TiledPlan(const core::PeakPlan& plan);

  Plane plane;
  /// The channels of a sample, the tiles along the plane's axes, then the groups in C order.
  core::Loops units;
  std::int64_t units_in_group;
};

void cut_into_tiles(Plane& plane) {
  constexpr std::int64_t kTileKeys = 6144;
  const bool has_rows = plane[1].loop.length > 1;
  const bool has_depth = plane[0].radius > 0;
  const std::array<std::int64_t, 3> longest{kTileKeys, has_depth ? 16 : kTileKeys,
                                            has_depth  ? 64
                                            : has_rows ? 512
                                                       : 1000};
  std::int64_t room = kTileKeys;
  for (std::size_t a = 3; a-- > 0;) {
    const std::int64_t length = plane[a].loop.length;
    plane[a].tile = core::divide_up(length, core::divide_up(length, std::min(room, longest[a])));
    room /= plane[a].tile;
  }
}

TiledPlan::TiledPlan(const core::PeakPlan& plan)
    : plane{{{plan.plane[0]}, {plan.plane[1]}, {plan.plane[2]}}} {
  cut_into_tiles(plane);
  units.push_back(plan.channels);
  for (std::size_t a = 3; a-- > 0;)
    units.push_back({core::divide_up(plane[a].loop.length, plane[a].tile), {}});
  units_in_group = core::iteration_count(units);
  for (const core::Loop& loop : plan.groups) units.push_back(loop);
}

template <typename K>
std::vector<Peak> search_share(const core::PeakPlan& plan, const TiledPlan& tiled, Target target,
                               Range share) {
  PeakTiles<K> tiles(plan.input, *plan.key, tiled.plane, target);
  Shortlist<K> shortlist(target, plan.k, false);
  shortlist.reserve(256, 1);
  std::vector<Peak> peaks;
  core::Odometer unit(tiled.units, plan.origin, share.begin);
  for (std::int64_t next = share.begin; next < share.end;) {
    const std::int64_t group = next / tiled.units_in_group;
    const std::int64_t end = std::min(share.end, (group + 1) * tiled.units_in_group);
    shortlist.restart(static_cast<K>(plan.least_key));
    for (; next < end; ++next, unit.advance()) {
      Point corner;
      for (std::size_t a = 0; a < 3; ++a) corner[a] = unit.counter(3 - a) * tiled.plane[a].tile;
      tiles.search(unit.offsets(), corner, shortlist);
    }
    const Entries<K> best = shortlist.sorted();
    for (std::int64_t i = 0; i < best.count; ++i)
      peaks.push_back({group, best.keys[i], best.ordinals[i]});
  }
  return peaks;
}

/// The first group of `later` may continue the last of `peaks`.
void join(std::vector<Peak>& peaks, const std::vector<Peak>& later, std::int64_t k) {
  if (later.empty()) return;
  const std::int64_t group = later.front().group;
  const auto seam = peaks.insert(peaks.end(), later.begin(), later.end());
  const auto begin =
      std::partition_point(peaks.begin(), seam, [&](const Peak& p) { return p.group < group; });
  const auto end =
      std::partition_point(seam, peaks.end(), [&](const Peak& p) { return p.group == group; });
  std::inplace_merge(begin, seam, end);
  if (end - begin > k) peaks.erase(begin + k, end);
}

std::vector<Peak> search_all(const core::PeakPlan& plan) {
  const TiledPlan tiled(plan);
  const Target target = active_target();
  const std::int64_t units = core::iteration_count(tiled.units);
  const auto workers = static_cast<int>(std::min<std::int64_t>(
      worker_count(8.0 * static_cast<double>(core::iteration_count(plan.axes))), units));
  const auto search =
      plan.key->width == 8 ? search_share<std::int64_t> : search_share<std::int32_t>;
  std::vector<std::vector<Peak>> found(workers);
  for_each_share(workers, units, [&](int worker, Range share) {
    found[worker] = search(plan, tiled, target, share);
  });
  for (int worker = 1; worker < workers; ++worker)
    join(found[0], std::exchange(found[worker], {}), plan.k);
  return std::move(found[0]);
}

void write(const core::PeakPlan& plan, const Peak& peak, std::int64_t row, const Peaks& results) {
  const std::int64_t index_width = size_of(plan.index_dtype);
  std::byte* coordinates =
      static_cast<std::byte*>(results.coordinates.data()) + row * results.coordinates.strides()[0];
  const std::byte* element = plan.input.data();
  std::int64_t rest = std::abs(peak.ordinal);
  for (std::size_t axis = plan.axes.size(); axis-- > 0; rest /= plan.axes[axis].length) {
    const std::int64_t coordinate = rest % plan.axes[axis].length;
    element += coordinate * plan.axes[axis].step.input;
    core::store_index(coordinates + axis * index_width, index_width, coordinate);
  }
  core::with_width(plan.input.width, [&](auto zero) {
    using T = decltype(zero);
    core::store(static_cast<std::byte*>(results.values.data()) + row * plan.input.width,
                core::ScalarKey<T>(*plan.key).result(plan.key->kind, core::load<T>(element)));
  });
}

}  // namespace

Peaks run(const core::PeakPlan& plan) {
  const auto peaks = plan.k > 0 ? search_all(plan) : std::vector<Peak>();
  const std::int64_t count = std::ssize(peaks);
  Peaks results{Tensor(plan.input.dtype, count),
                Tensor(plan.index_dtype, {count, plan.axes.size()})};
  for_each_share(worker_count(256.0 * static_cast<double>(count)), count, [&](int, Range share) {
    for (std::int64_t i = share.begin; i < share.end; ++i) write(plan, peaks[i], i, results);
  });
  return results;
}

}  // namespace argpeak::cpu
