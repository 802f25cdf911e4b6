// Finds, without staging them, the elements of many adjacent channels that may enter their lists,
// and beat their nearest neighbours.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "cpu/peaks/crossovers.h"
#include "cpu/peaks/key_tile.h"

namespace argpeak::cpu {

template <typename K>
class Crests {
 public:
  Crests(const core::PeakPlan& plan, const Plane& plane, const KeyReader<K>& reader)
      : plan_(plan),
        plane_(plane),
        reader_(reader),
        reach_(is_signal(plane) ? std::min(plane[2].radius, kCrestReach) : 1) {}

  /// Whether the box has at most `most`. They must reach least_of(channel). The plane starts at
  /// `origin`.
  template <typename LeastOf>
  bool find(const core::Offsets& origin, const TileBox& box, const LeastOf& least_of,
            std::int64_t most) {
    least_.clear();
    for (std::int64_t c = box[kChannels].begin; c < box[kChannels].end; ++c)
      least_.push_back(least_of(c));
    keys_.resize(box[2].size() * box[kChannels].size());
    places_.resize(2 * keys_.size() + 1);
    found.clear();
    const std::int64_t last = plane_[2].loop.length - reach_;
    for (std::int64_t z = box[0].begin; z < box[0].end; ++z) {
      for (std::int64_t y = box[1].begin; y < box[1].end; ++y) {
        // The pixels at a row's ends have fewer neighbours.
        for (std::int64_t x = box[2].begin, end = 0; x < box[2].end; x = end) {
          end = x < reach_ || x >= last ? x + 1 : std::min(box[2].end, last);
          if (!add(origin, {z, y, x, box[kChannels].begin}, end - x, most)) return false;
        }
      }
    }
    return true;
  }

  /// Whether those neighbours are the whole window.
  bool are_peaks() const { return plane_[0].radius == 0 && widest_radius(plane_) <= reach_; }

  std::vector<std::pair<Point, K>> found;

 private:
  bool add(const core::Offsets& origin, const Point& first, std::int64_t pixels,
           std::int64_t most) {
    const std::int64_t pixel = plane_[2].loop.step.input;
    // In a volume, the next layer is first read as neighbours.
    const std::int64_t layer = plane_[0].radius > 0 ? plane_[0].loop.step.input : 0;
    const std::int64_t ahead = is_signal(plane_) ? 16 * pixel : layer + plane_[1].loop.step.input;
    const DenseRows rows{plan_.input.data() + offsets_in(plane_, origin, first).input,
                         std::ssize(least_),
                         pixels,
                         pixel,
                         plan_.input.end(),
                         ahead};
    const std::int64_t count =
        reader_.find_crests(rows, least_.data(), rivals_of(first), places_.data(), keys_.data());
    if (std::ssize(found) + count > most) return false;
    for (std::int64_t i = 0; i < count; ++i) {
      found.emplace_back(Point{first[0], first[1], first[2] + places_[i] / kMostColumns,
                               first[3] + places_[i] % kMostColumns},
                         keys_[i]);
    }
    return true;
  }

  /// They differ only at the plane's borders.
  const Rivals& rivals_of(const Point& point) {
    TileBox steps;
    std::int64_t borders = 0;
    for (std::size_t a = 0; a < kTileAxes; ++a) {
      const core::Range near = plane_[a].around({point[a], point[a] + 1}, reach_);
      steps[a] = {near.begin - point[a], near.end - point[a]};
      borders =
          (borders * (kCrestReach + 1) - steps[a].begin) * (kCrestReach + 1) + steps[a].end - 1;
    }
    const auto [entry, is_new] = rivals_.try_emplace(borders);
    Rivals& rivals = entry->second;
    if (!is_new) return rivals;
    for_each_point_in(steps, [&](const Point& step) {
      // In a volume, the 20 diagonal ones would cost more than they exclude.
      if (plane_[0].radius > 0 && std::count(step.begin(), step.end(), 0) < 3) return;
      const core::Offsets offsets = offsets_in(plane_, {}, step);
      if (offsets.ordinal != 0)
        (offsets.ordinal < 0 ? rivals.earlier : rivals.later).push_back(offsets.input);
    });
    return rivals;
  }

  const core::PeakPlan& plan_;
  const Plane& plane_;
  const KeyReader<K>& reader_;
  std::int64_t reach_;
  std::map<std::int64_t, Rivals> rivals_;
  std::vector<K> least_;
  std::vector<K> keys_;
  std::vector<std::int32_t> places_;
};

}  // namespace argpeak::cpu
