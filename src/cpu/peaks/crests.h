// Finds, without staging them, the elements of many adjacent channels that may enter their lists,
// and are no lower than those next to them along each axis.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "cpu/peaks/key_tile.h"

namespace argpeak::cpu {

template <typename K>
class Crests {
 public:
  Crests(const core::PeakPlan& plan, const Plane& plane, const KeyReader<K>& reader)
      : plan_(plan), plane_(plane), reader_(reader) {}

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
    const std::int64_t last = plane_[2].loop.length - 1;
    for (std::int64_t z = box[0].begin; z < box[0].end; ++z) {
      for (std::int64_t y = box[1].begin; y < box[1].end; ++y) {
        // The pixels at a row's ends have fewer neighbours.
        for (std::int64_t x = box[2].begin, end = 0; x < box[2].end; x = end) {
          end = x == 0 || x == last ? x + 1 : std::min(box[2].end, last);
          if (!add(origin, {z, y, x, box[kChannels].begin}, end - x, most)) return false;
        }
      }
    }
    return true;
  }

  std::vector<std::pair<Point, K>> found;

 private:
  bool add(const core::Offsets& origin, const Point& first, std::int64_t pixels,
           std::int64_t most) {
    std::array<std::int64_t, 6> neighbours;
    for (std::size_t a = 0; a < kChannels; ++a) {
      const core::Range near = plane_[a].around({first[a], first[a] + 1}, 1);
      neighbours[2 * a] = (near.begin - first[a]) * plane_[a].loop.step.input;
      neighbours[2 * a + 1] = (near.end - 1 - first[a]) * plane_[a].loop.step.input;
    }
    const std::int64_t pixel = plane_[2].loop.step.input;
    const DenseRows rows{plan_.input.data() + offsets_in(plane_, origin, first).input,
                         std::ssize(least_),
                         pixels,
                         pixel,
                         plan_.input.end(),
                         is_signal(plane_) ? 16 * pixel : plane_[1].loop.step.input};
    const std::int64_t count =
        reader_.find_crests(rows, least_.data(), neighbours, places_.data(), keys_.data());
    if (std::ssize(found) + count > most) return false;
    for (std::int64_t i = 0; i < count; ++i) {
      found.emplace_back(Point{first[0], first[1], first[2] + places_[i] / kMostColumns,
                               first[3] + places_[i] % kMostColumns},
                         keys_[i]);
    }
    return true;
  }

  const core::PeakPlan& plan_;
  const Plane& plane_;
  const KeyReader<K>& reader_;
  std::vector<K> least_;
  std::vector<K> keys_;
  std::vector<std::int32_t> places_;
};

}  // namespace argpeak::cpu
