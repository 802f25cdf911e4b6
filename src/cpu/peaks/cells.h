// The best key of each 4 x 4 cell of a plane, or 64 samples of a signal, for each of its
// interleaved channels. One channel's elements cannot fill a vector, but a cell is folded for all
// channels at once, and then spares most of a wide window's elements from being read.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <utility>
#include <vector>

#include "cpu/peaks/key_tile.h"

namespace argpeak::cpu {

/// Cells are folded a strip at a time, when first needed, and kept in a cache.
template <typename K>
class Cells {
 public:
  static constexpr std::int64_t kSide = 4;
  /// A window of this radius covers the cells that touch its centre's.
  static constexpr std::int64_t kCoveringRadius = 2 * kSide - 1;

  Cells(const core::PeakPlan& plan, const Plane& plane, Target target)
      : channels_(plane[kChannels].tile),
        width_(plane[1].loop.length == 1 ? kSide * kSide * kSide : kSide),
        halo_(halo_of(plane)),
        in_strip_(cells_in_strip(plane)),
        plane_(in_strips(plane)),
        strips_{plane_[1].tiles(), plane_[2].tiles()},
        strip_(plan, plane_, 0, 2, target),
        kernels_(peak_kernels<K>(target)) {
    const auto reached = [&](std::size_t a) {
      return std::min(plane_[a].tiles(),
                      (plane[a].tile + 2 * plane[a].radius) / plane_[a].tile + 3);
    };
    // Enough for the windows of a row of tiles, or a slab: with less, strips would be folded again
    // and again.
    const std::int64_t needed =
        strips_[1] *
        (plane[0].tile > 1 || plane[0].radius > 0 ? reached(0) * strips_[0] : reached(1));
    tags_.assign(std::bit_ceil(static_cast<std::uint64_t>(needed)), kEmpty);
    keys_ = memory_.list<K>(std::ssize(tags_) * in_strip_ * channels_).data();
  }

  /// The plane starts at `origin`, and the tile's channels at `first_channel`.
  void move_to(const core::Offsets& origin, std::int64_t first_channel) {
    origin_ = origin;
    first_channel_ = first_channel;
  }

  /// Whether the window of each element covers its own cell, and others.
  bool has_rivals() const { return halo_ != Point{}; }

  /// Calls visit(cell, its key) for each that starts in the box, is above its floor, and may beat
  /// its rivals.
  template <typename Visit>
  void for_each_summit(const TileBox& box, Floors<K> floors, const Visit& visit) {
    const core::Range rows = cells_from(box[1]);
    const core::Range columns = cells_from(box[2]);
    if (rows.size() == 0 || columns.size() == 0) return;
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
        floors, halo_[0] > 0 ? stacked(layer) : touching(pitch), places_.data());
    for (std::int64_t i = 0; i < count; ++i) {
      const auto place = static_cast<std::uint32_t>(places_[i] - margin);
      const auto [z, in_layer] = divide(place, layer);
      const auto [y, in_row] = divide(in_layer, pitch);
      const auto [x, channel] = divide(in_row, channels_);
      if (y >= rows.size() || x >= columns.size()) continue;
      visit(cell_at(box[0].begin + z, rows.begin + y, columns.begin + x, first_channel_ + channel),
            grid_[places_[i]]);
    }
  }

  /// Whether accept(cell, its key) holds for all that touch the box and are not below `least`.
  template <typename Accept>
  bool all_of(const TileBox& box, K least, const Accept& accept) {
    const std::int64_t channel = box[kChannels].begin;
    const core::Range columns{cell_of(box[2].begin), cell_of(box[2].end - 1) + 1};
    for (std::int64_t z = box[0].begin; z < box[0].end; ++z) {
      for (std::int64_t y = box[1].begin / kSide; y * kSide < box[1].end; ++y) {
        for (std::int64_t x = columns.begin; x < columns.end;) {
          const K* key = keys_at(z, y, x) + (channel - first_channel_);
          for (const std::int64_t end = std::min(columns.end, end_of_strip(x)); x < end;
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
  static constexpr std::int64_t kEmpty = INT64_MIN;

  static std::array<std::uint32_t, 2> divide(std::uint32_t a, std::int64_t b) {
    return {a / static_cast<std::uint32_t>(b), a % static_cast<std::uint32_t>(b)};
  }

  /// Rivals are the cells around or, for a narrower window, those in other layers, if the layer
  /// alone decides a tie.
  static Point halo_of(const Plane& plane) {
    const std::int64_t radius = std::min(plane[1].radius, plane[2].radius);
    const auto weight = [&](std::size_t a) { return std::abs(plane[a].loop.step.ordinal); };
    if (radius >= kCoveringRadius) return {0, 1, 1, 0};
    if (radius < kSide - 1 || weight(0) < std::max(weight(1), weight(2))) return {};
    return {std::min(plane[0].radius, kSide), 0, 0, 0};
  }

  std::int64_t cells_in_strip(const Plane& plane) const {
    const auto in_row = static_cast<std::uint64_t>(core::divide_up(plane[2].loop.length, width_));
    return std::min((channels_ <= 4 ? 256 : 64) / width_,
                    static_cast<std::int64_t>(std::bit_ceil(in_row)));
  }

  Plane in_strips(Plane plane) const {
    plane[0].tile = 1;
    plane[1].tile = width_ == kSide ? kSide : 1;
    plane[2].tile = in_strip_ * width_;
    return plane;
  }

  static core::Range cells_from(core::Range elements) {
    return {core::divide_up(elements.begin, kSide), core::divide_up(elements.end, kSide)};
  }

  std::int64_t cell_of(std::int64_t x) const {
    return x >> std::countr_zero(static_cast<std::uint64_t>(width_));
  }

  std::int64_t end_of_strip(std::int64_t x) const { return (x | (in_strip_ - 1)) + 1; }

  TileBox cell_at(std::int64_t z, std::int64_t y, std::int64_t x, std::int64_t channel) const {
    return {{{z, z + 1},
             {y * kSide, std::min((y + 1) * kSide, plane_[1].loop.length)},
             {x * width_, std::min((x + 1) * width_, plane_[2].loop.length)},
             {channel, channel + 1}}};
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

  Stencil stacked(std::int64_t layer) const {
    const std::int64_t later = plane_[0].loop.step.ordinal > 0 ? layer : -layer;
    Stencil stencil;
    for (std::int64_t z = 1; z <= halo_[0]; ++z) stencil.add(-z * later, z * later);
    return stencil;
  }

  /// Cells outside the plane have the lowest key.
  void copy_row(std::int64_t z, std::int64_t y, core::Range columns, K* to) {
    const bool is_inside = z >= 0 && z < plane_[0].loop.length && y >= 0 && y < strips_[0];
    const std::int64_t last = is_inside ? core::divide_up(plane_[2].loop.length, kSide) : 0;
    for (std::int64_t x = columns.begin; x < columns.end;) {
      if (x < 0 || x >= last) {
        to = std::fill_n(to, channels_, kLowest);
        ++x;
        continue;
      }
      const std::int64_t end = std::min({columns.end, end_of_strip(x), last});
      to = std::copy_n(keys_at(z, y, x), (end - x) * channels_, to);
      x = end;
    }
  }

  /// The cell's, followed by those of the rest of its strip.
  const K* keys_at(std::int64_t z, std::int64_t y, std::int64_t x) {
    const std::int64_t strip = x >> std::countr_zero(static_cast<std::uint64_t>(in_strip_));
    const std::int64_t slot = ((z * strips_[0] + y) * strips_[1] + strip) & (std::ssize(tags_) - 1);
    K* keys = keys_ + slot * in_strip_ * channels_;
    const Point corner{z, y * kSide, strip * plane_[2].tile, first_channel_};
    const std::int64_t tag = offsets_in(plane_, origin_, corner).ordinal;
    if (std::exchange(tags_[slot], tag) != tag) fold(corner, keys);
    return keys + (x & (in_strip_ - 1)) * channels_;
  }

  void fold(const Point& corner, K* to) {
    const auto taps = [](std::int64_t count, std::int64_t pitch) {
      const std::int64_t last = (count - 1) * pitch;
      return std::array{std::int64_t{0}, std::min(pitch, last), std::min(2 * pitch, last), last};
    };
    strip_.stage(origin_, tile_at(plane_, corner));
    const std::int64_t width = strip_.box[2].size() * channels_;
    K* folded = strip_.keys + strip_.copy_pitch();
    kernels_.spread(strip_.keys, taps(strip_.box[1].size(), strip_.pitches[1]), width, folded);
    const std::int64_t cell = width_ * channels_;
    const std::int64_t padded = core::round_up(width, cell);
    std::fill(folded + width, folded + padded, kLowest);
    // Each pass leaves the maxima of four quarters of a part in its first quarter.
    K* spare = strip_.keys;
    for (std::int64_t part = cell / kSide; part >= channels_; part /= kSide) {
      kernels_.spread(folded, taps(kSide, part), padded - cell + part, spare);
      std::swap(folded, spare);
    }
    for (std::int64_t x = 0; x < padded; x += cell) to = std::copy_n(folded + x, channels_, to);
  }

  std::int64_t channels_;
  /// Of a cell.
  std::int64_t width_;
  /// In cells.
  Point halo_;
  /// A power of two.
  std::int64_t in_strip_;
  /// Its tiles are the strips.
  Plane plane_;
  /// Down and across.
  std::array<std::int64_t, 2> strips_;
  KeyTile<K> strip_;
  PeakKernels<K> kernels_;
  /// For each slot of the cache, the ordinal at which its strip starts.
  std::vector<std::int64_t> tags_;
  Arena memory_;
  K* keys_;
  std::vector<K> grid_;
  std::vector<std::int32_t> places_;

  core::Offsets origin_{};
  std::int64_t first_channel_ = 0;
};

}  // namespace argpeak::cpu
