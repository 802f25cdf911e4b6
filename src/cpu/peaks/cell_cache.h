// The best key of each 4 x 4 cell of a plane, or 16 samples of a signal, for each of its
// interleaved channels. One channel's elements cannot fill a vector, but a cell is folded for all
// channels at once, as fast as it is read.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "cpu/peaks/key_tile.h"

namespace argpeak::cpu {

/// Cells are folded a strip at a time, when first needed.
template <typename K>
class CellCache {
 public:
  CellCache(const Plane& plane, std::int64_t width, KeyReader<K>& reader, Target target)
      : plane_(plane),
        width_(width),
        channels_(plane[kChannels].tile),
        rows_(plane[1].cells()),
        in_strip_(cells_in_strip()),
        strips_in_row_(core::divide_up(plane[2].cells(), in_strip_)),
        strip_pitch_(in_strip_ * channels_),
        reader_(reader),
        kernels_(peak_kernels<K>(target)),
        tags_(std::bit_ceil(static_cast<std::uint64_t>(strips_to_keep())), kEmpty),
        keys_(memory_.aligned_list<K>(std::ssize(tags_) * strip_pitch_).data()),
        quarters_(memory_.aligned_list<K>(4 * strip_pitch_ + kSpareKeys).data()),
        shrunk_(memory_.aligned_list<K>(strip_pitch_ + kSpareKeys).data()) {}

  /// The plane starts at `origin`, and the tile's channels at `first_channel`.
  void move_to(const core::Offsets& origin, std::int64_t first_channel) {
    origin_ = origin.moved(plane_[kChannels].loop.step, first_channel);
    channels_left_ = plane_[kChannels].loop.length - first_channel;
  }

  /// The cell's, followed by those of the cells up to end_of_strip(x).
  const K* keys_at(std::int64_t z, std::int64_t y, std::int64_t x) {
    const std::int64_t strip = x >> std::countr_zero(static_cast<std::uint64_t>(in_strip_));
    const std::int64_t slot = ((z * rows_ + y) * strips_in_row_ + strip) & (std::ssize(tags_) - 1);
    K* keys = keys_ + slot * strip_pitch_;
    const core::Range rows = plane_[1].in_cells(y, 1);
    const core::Range pixels = plane_[2].in_cells(strip * in_strip_, in_strip_);
    const core::Offsets first = offsets_in(plane_, origin_, {z, rows.begin, pixels.begin, 0});
    if (std::exchange(tags_[slot], first.ordinal) != first.ordinal)
      fold(first, rows.size(), pixels.size(), keys);
    return keys + (x & (in_strip_ - 1)) * channels_;
  }

  std::int64_t end_of_strip(std::int64_t x) const { return (x | (in_strip_ - 1)) + 1; }

 private:
  static constexpr std::int64_t kEmpty = INT64_MIN;

  /// Their quarters fit the first-level cache.
  std::int64_t cells_in_strip() const {
    const auto most = static_cast<std::uint64_t>(std::min<std::int64_t>(2048 / channels_, 64));
    return static_cast<std::int64_t>(std::min(
        std::bit_floor(most), std::bit_ceil(static_cast<std::uint64_t>(plane_[2].cells()))));
  }

  /// Enough for the windows of a slab of tiles, a row of them or, in a signal, one: with less,
  /// strips would be folded again and again.
  std::int64_t strips_to_keep() const {
    const auto reached = [&](std::size_t a, std::int64_t unit) {
      return std::min(core::divide_up(plane_[a].loop.length, unit),
                      (plane_[a].tile + 2 * plane_[a].radius) / unit + 3);
    };
    if (plane_[0].tile > 1 || plane_[0].radius > 0) return reached(0, 1) * rows_ * strips_in_row_;
    if (rows_ > 1) return reached(1, plane_[1].cell) * strips_in_row_;
    return reached(2, in_strip_ * plane_[2].cell);
  }

  /// Each cell becomes four quarters as it is read, and then one key.
  [[gnu::noinline]] void fold(const core::Offsets& first, std::int64_t rows, std::int64_t pixels,
                              K* to) {
    const core::Offsets& pixel = plane_[2].loop.step;
    const core::Loop channels{std::min(channels_, channels_left_), plane_[kChannels].loop.step};
    const bool is_one_run = channels.length == channels_ && channels.step.input == width_ &&
                            pixel.input == channels_ * width_;
    const auto read = [&](const core::Loop& taps, std::int64_t start, std::int64_t run,
                          const core::Loop& runs) {
      reader_.read_best_along(taps, first.moved(pixel, 4 * start),
                              {run * channels.length, channels.step}, runs,
                              quarters_ + start * channels_, run * channels_);
    };
    std::int64_t quarters = pixels;
    if (!is_signal(plane_)) {
      read({rows, plane_[1].loop.step}, 0, is_one_run ? pixels : 1,
           {is_one_run ? 1 : pixels, pixel});
    } else {
      // Every fourth sample of a whole cell makes a quarter, since few channels fill no vector.
      const std::int64_t run = is_one_run && pixels % kPatchKeys == 0 ? 4 : 1;
      read({4, pixel.times(run)}, 0, run, {pixels / (4 * run), pixel.times(4 * run)});
      if (pixels % 4 != 0) read({pixels % 4, pixel}, pixels / 4, 1, {1, {}});
      quarters = core::divide_up(pixels, 4);
    }
    std::fill_n(quarters_ + quarters * channels_, (-quarters & 3) * channels_, KeyTile<K>::kLowest);
    const std::int64_t cells = core::divide_up(quarters, 4);
    kernels_.shrink(quarters_, channels_, cells, shrunk_);
    std::copy_n(shrunk_, cells * channels_, to);
  }

  const Plane& plane_;
  std::int64_t width_;
  std::int64_t channels_;
  std::int64_t rows_;
  /// A power of two.
  std::int64_t in_strip_;
  std::int64_t strips_in_row_;
  std::int64_t strip_pitch_;
  KeyReader<K>& reader_;
  PeakKernels<K> kernels_;
  /// For each slot, the ordinal at which its strip starts.
  std::vector<std::int64_t> tags_;
  Arena memory_;
  K* keys_;
  K* quarters_;
  /// Apart from the cache, where a vector's overrun would spoil the next strip.
  K* shrunk_;

  /// Of the tile's first channel.
  core::Offsets origin_{};
  std::int64_t channels_left_ = 0;
};

}  // namespace argpeak::cpu
