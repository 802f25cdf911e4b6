// Shares a search's tiles among threads, and puts their peaks together.
#include <algorithm>
#include <exception>
#include <tuple>
#include <vector>

#include "core/odometer.h"
#include "cpu/select/peak_tiles.h"
#include "cpu/select/select.h"
#include "cpu/threads.h"

namespace argpeak::cpu {
namespace {

/// An ordinal is the element's place in the input's C order, negated if the last of equals wins.
struct Peak {
  std::int64_t group;
  std::int64_t key;
  std::int64_t ordinal;

  bool operator<(const Peak& other) const {
    return std::tie(group, other.key, ordinal) < std::tie(other.group, key, other.ordinal);
  }
};

struct PeakPlan {
  explicit PeakPlan(const core::PeakSearch& search);

  Plane plane;
  /// The channels of a sample, the tiles along the plane's axes, then the groups in C order.
  core::Loops units;
  std::int64_t units_in_group;
  core::Offsets origin{};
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

PeakPlan::PeakPlan(const core::PeakSearch& search) {
  const View& x = search.input();
  const core::Windows& windows = search.windows();
  core::Loop channels{1, {}};
  core::Loops groups;
  std::int64_t weight = search.ties() == Ties::first ? 1 : -1;
  for (std::size_t axis = x.rank(); axis-- > 0; weight *= x.shape()[axis]) {
    const core::Loop loop{x.shape()[axis], {x.strides()[axis], {}, weight}};
    if (loop.length == 1) continue;
    const std::size_t spatial = axis - windows.first_spatial();
    if (spatial < windows.spatial_count()) {
      plane[spatial] = {core::forwards(loop, origin),
                        std::min(windows.axis(spatial).before, loop.length - 1)};
    } else if (windows.index_weight(axis) != 0) {
      channels = loop;
    } else {
      groups.push_back(loop);
    }
  }
  std::sort(plane.begin(), plane.end(), [](const PlaneAxis& a, const PlaneAxis& b) {
    return std::tuple(a.loop.length == 1, a.loop.step.input) >
           std::tuple(b.loop.length == 1, b.loop.step.input);
  });
  cut_into_tiles(plane);
  units.push_back(channels);
  for (std::size_t a = 3; a-- > 0;)
    units.push_back({core::divide_up(plane[a].loop.length, plane[a].tile), {}});
  units_in_group = core::iteration_count(units);
  for (const core::Loop& loop : groups) units.push_back(loop);
}

template <typename K>
std::vector<Peak> search_share(const core::PeakSearch& search, const PeakPlan& plan, K least,
                               Target target, Range share) {
  PeakTiles<K> tiles(search.input(), search.key(), plan.plane, target);
  Shortlist<K> shortlist(target, search.k(), false);
  shortlist.reserve(256, 1);
  std::vector<Peak> peaks;
  core::Odometer unit(plan.units, plan.origin, share.begin);
  for (std::int64_t next = share.begin; next < share.end;) {
    const std::int64_t group = next / plan.units_in_group;
    const std::int64_t end = std::min(share.end, (group + 1) * plan.units_in_group);
    shortlist.restart(least);
    for (; next < end; ++next, unit.advance()) {
      Point corner;
      for (std::size_t a = 0; a < 3; ++a) corner[a] = unit.counter(3 - a) * plan.plane[a].tile;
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

std::vector<Peak> search_all(const core::PeakSearch& search, std::int64_t least) {
  const PeakPlan plan(search);
  const Target target = active_target();
  const std::int64_t units = core::iteration_count(plan.units);
  const auto workers = static_cast<int>(std::min<std::int64_t>(
      worker_count(8.0 * static_cast<double>(search.input().size())), units));
  std::vector<std::vector<Peak>> found(workers);
  // The number of peaks is not known in advance, so these tasks allocate.
  std::vector<std::exception_ptr> errors(workers);
  for_each_share(workers, units, [&](int worker, Range share) {
    try {
      found[worker] =
          search.key().width == 8
              ? search_share(search, plan, least, target, share)
              : search_share(search, plan, static_cast<std::int32_t>(least), target, share);
    } catch (const std::bad_alloc&) {
      errors[worker] = std::current_exception();
    }
  });
  for (int worker = 0; worker < workers; ++worker) {
    if (errors[worker]) std::rethrow_exception(errors[worker]);
    if (worker > 0) join(found[0], std::exchange(found[worker], {}), search.k());
  }
  return std::move(found[0]);
}

void write(const View& x, const Peak& peak, std::int64_t row, const Peaks& results) {
  const std::int64_t index_width = size_of(results.coordinates.dtype());
  std::byte* coordinates =
      static_cast<std::byte*>(results.coordinates.data()) + row * results.coordinates.strides()[0];
  const auto* element = static_cast<const std::byte*>(x.data());
  std::int64_t rest = std::abs(peak.ordinal);
  for (std::size_t axis = x.rank(); axis-- > 0; rest /= x.shape()[axis]) {
    const std::int64_t coordinate = rest % x.shape()[axis];
    element += coordinate * x.strides()[axis];
    core::store_index(coordinates + axis * index_width, index_width, coordinate);
  }
  const std::int64_t width = size_of(x.dtype());
  const std::int64_t bits = core::load_index(element, width, true);
  core::store_index(static_cast<std::byte*>(results.values.data()) + row * width, width,
                    x.dtype() == DType::boolean ? std::int64_t{bits != 0} : bits);
}

}  // namespace

Peaks find_peaks(const core::PeakSearch& search) {
  const View& x = search.input();
  const std::optional<std::int64_t> least = search.least_key();
  const auto peaks = least && search.k() > 0 ? search_all(search, *least) : std::vector<Peak>();
  const std::int64_t count = std::ssize(peaks);
  Peaks results{Tensor(x.dtype(), count), Tensor(search.index_dtype(), {count, x.rank()})};
  for_each_share(worker_count(256.0 * static_cast<double>(count)), count, [&](int, Range share) {
    for (std::int64_t i = share.begin; i < share.end; ++i) write(x, peaks[i], i, results);
  });
  return results;
}

}  // namespace argpeak::cpu
