// Searches interleaved channels by the best keys of their cells. That spares most elements from
// being staged, and most of a wide window's from being read again.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "cpu/peaks/cell_cache.h"
#include "cpu/peaks/key_tile.h"

namespace argpeak::cpu {

template <typename K>
class Cells {
 public:
  Cells(const core::PeakPlan& plan, const Plane& plane, KeyReader<K>& reader, Target target)
      : plane_(plane),
        channels_(plane[kChannels].tile),
        halo_(halo_of(plane)),
        cache_(plane, plan.input.width, reader, target),
        kernels_(peak_kernels<K>(target)) {}

  /// The plane starts at `origin`, and the tile's channels at `first_channel`.
  void move_to(const core::Offsets& origin, std::int64_t first_channel) {
    cache_.move_to(origin, first_channel);
    first_channel_ = first_channel;
  }

  /// Whether the window of each element covers its own cell, and others.
  bool has_rivals() const { return halo_ != Point{}; }

  /// Calls visit(cell, its key) for each in the box that is above its floor and may beat its
  /// rivals. If those are more than `most`, it only returns false.
  template <typename Visit>
  bool for_each_summit(const TileBox& box, Floors<K> floors, std::int64_t most,
                       const Visit& visit) {
    const core::Range rows = plane_[1].cells_of(box[1]);
    const core::Range columns = plane_[2].cells_of(box[2]);
    const std::int64_t pitch = (columns.size() + 2 * halo_[2]) * channels_;
    const std::int64_t layer = (rows.size() + 2 * halo_[1]) * pitch;
    const std::int64_t size = (box[0].size() + 2 * halo_[0]) * layer;
    grid_.resize(std::max<std::size_t>(grid_.size(), size + 2 * kSpareKeys));
    places_.resize(grid_.size());
    K* next = grid_.data();
    for (std::int64_t z = box[0].begin - halo_[0]; z < box[0].end + halo_[0]; ++z) {
      for (std::int64_t y = rows.begin - halo_[1]; y < rows.end + halo_[1]; ++y, next += pitch)
        copy_row(z, y, {columns.begin - halo_[2], columns.end + halo_[2]}, next);
    }
    const std::int64_t margin = halo_[0] * layer + halo_[1] * pitch + halo_[2] * channels_;
    const std::int64_t count = kernels_.find_summits(
        grid_.data(), static_cast<std::int32_t>(margin), static_cast<std::int32_t>(size - margin),
        floors, rivals(layer, pitch), places_.data());
    if (count > most) return false;
    for (std::int64_t i = 0; i < count; ++i) {
      const auto place = static_cast<std::uint32_t>(places_[i] - margin);
      const auto [z, in_layer] = divide(place, layer);
      const auto [y, in_row] = divide(in_layer, pitch);
      const auto [x, channel] = divide(in_row, channels_);
      if (y >= rows.size() || x >= columns.size()) continue;
      visit(cell_at(box[0].begin + z, rows.begin + y, columns.begin + x, first_channel_ + channel),
            grid_[places_[i]]);
    }
    return true;
  }

  /// Whether accept(cell, its key) holds for all that touch the box and are not below `least`.
  template <typename Accept>
  bool all_of(const TileBox& box, K least, const Accept& accept) {
    const std::int64_t channel = box[kChannels].begin;
    const core::Range rows = plane_[1].cells_of(box[1]);
    const core::Range columns = plane_[2].cells_of(box[2]);
    for (std::int64_t z = box[0].begin; z < box[0].end; ++z) {
      for (std::int64_t y = rows.begin; y < rows.end; ++y) {
        for (std::int64_t x = columns.begin; x < columns.end;) {
          const K* key = cache_.keys_at(z, y, x) + (channel - first_channel_);
          for (const std::int64_t end = std::min(columns.end, cache_.end_of_strip(x)); x < end;
               ++x, key += channels_) {
            if (*key >= least && !accept(cell_at(z, y, x, channel), *key)) return false;
          }
        }
      }
    }
    return true;
  }

 private:
  static constexpr K kLowest = KeyTile<K>::kLowest;

  static std::array<std::uint32_t, 2> divide(std::uint32_t a, std::int64_t b) {
    return {a / static_cast<std::uint32_t>(b), a % static_cast<std::uint32_t>(b)};
  }

  /// Rivals are the cells around or, for a narrower window, those in other layers, if the layer
  /// alone decides a tie. Those of a signal are in its row.
  static Point halo_of(const Plane& plane) {
    const auto weight = [&](std::size_t a) { return std::abs(plane[a].loop.step.ordinal); };
    if (is_signal(plane))
      return {0, 0, std::clamp<std::int64_t>(plane[2].covered_cells(), 0, Stencil::kMostPairs), 0};
    const std::int64_t around = std::min(plane[1].covered_cells(), plane[2].covered_cells());
    if (around > 0) return {0, 1, 1, 0};
    if (around < 0 || weight(0) < std::max(weight(1), weight(2))) return {};
    return {std::min<std::int64_t>(plane[0].radius, 4), 0, 0, 0};
  }

  TileBox cell_at(std::int64_t z, std::int64_t y, std::int64_t x, std::int64_t channel) const {
    return {
        {{z, z + 1}, plane_[1].in_cells(y, 1), plane_[2].in_cells(x, 1), {channel, channel + 1}}};
  }

  Stencil rivals(std::int64_t layer, std::int64_t pitch) const {
    if (halo_[1] > 0) return touching(pitch);
    return halo_[0] > 0 ? lined_up(0, layer) : lined_up(2, channels_);
  }

  /// Only the three cells on one side are sure to win a tie.
  Stencil touching(std::int64_t pitch) const {
    const std::int64_t down = plane_[1].loop.step.ordinal;
    const std::int64_t across = plane_[2].loop.step.ordinal;
    const bool is_row_major = std::abs(down) > std::abs(across);
    const std::int64_t later =
        is_row_major ? (down > 0 ? pitch : -pitch) : (across > 0 ? channels_ : -channels_);
    const std::int64_t aside = is_row_major ? channels_ : pitch;
    Stencil stencil;
    for (const std::int64_t shift : {-aside, std::int64_t{0}, aside})
      stencil.add(shift - later, shift + later);
    stencil.add(-later, aside);
    stencil.add(-later, -aside);
    return stencil;
  }

  Stencil lined_up(std::size_t a, std::int64_t pitch) const {
    const std::int64_t later = plane_[a].loop.step.ordinal > 0 ? pitch : -pitch;
    Stencil stencil;
    for (std::int64_t i = 1; i <= halo_[a]; ++i) stencil.add(-i * later, i * later);
    return stencil;
  }

  /// Cells outside the plane have the lowest key.
  void copy_row(std::int64_t z, std::int64_t y, core::Range columns, K* to) {
    const bool is_inside =
        z >= 0 && z < plane_[0].loop.length && y >= 0 && y * plane_[1].cell < plane_[1].loop.length;
    const std::int64_t end = is_inside ? std::min(plane_[2].cells(), columns.end) : columns.begin;
    std::int64_t x = std::clamp<std::int64_t>(0, columns.begin, end);
    to = std::fill_n(to, (x - columns.begin) * channels_, kLowest);
    for (; x < end; x = cache_.end_of_strip(x))
      to = std::copy_n(cache_.keys_at(z, y, x),
                       (std::min(cache_.end_of_strip(x), end) - x) * channels_, to);
    std::fill_n(to, (columns.end - end) * channels_, kLowest);
  }

  const Plane& plane_;
  std::int64_t channels_;
  /// In cells.
  Point halo_;
  CellCache<K> cache_;
  PeakKernels<K> kernels_;
  std::vector<K> grid_;
  std::vector<std::int32_t> places_;
  std::int64_t first_channel_ = 0;
};

}  // namespace argpeak::cpu
