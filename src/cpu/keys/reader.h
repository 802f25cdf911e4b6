// One thread's access to an input of any strides, as keys. Those that a mask hides get the
// masked value's.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/arithmetic.h"
#include "core/buffers.h"
#include "cpu/keys/encode.h"
#include "cpu/keys/mask.h"
#include "cpu/simd/pack.h"
#include "cpu/simd/transposes.h"

namespace argpeak::cpu {

/// Strided rows are read a cache line's worth at a time, if their keys then fit a near cache.
inline std::int64_t rows_to_stage(std::int64_t length, std::int64_t width) {
  constexpr std::int64_t kMostKeys = 1 << 18;
  return std::clamp<std::int64_t>(kMostKeys / std::max<std::int64_t>(length, 1), 1,
                                  kCacheLine / width);
}

/// With room for a kernel's overrun. It is no power of two, which would crowd the cache.
inline std::int64_t staging_pitch(std::int64_t length) {
  return core::round_up(length, 32) + kSpareKeys + 16;
}

template <typename K>
class KeyReader {
 public:
  /// The most elements in a row.
  static constexpr std::int64_t kLongestRow = 1024;

  KeyReader(const core::Buffer& input, const core::KeyRule& rule, Target target)
      : rule_(rule),
        kernels_(encode_kernels<K>(target, rule)),
        pack_(pack_kernel(target, rule.width)),
        transposes_(transposes(target, rule.width)),
        lanes_(vector_lanes(target, rule.width)),
        input_(input.data()),
        end_(input.end()) {}

  KeyReader(const core::Buffers& buffers, const core::KeyRule& rule, Target target)
      : KeyReader(buffers.input, rule, target) {
    if (buffers.mask.handle != nullptr) blender_.emplace(buffers.input, buffers.mask, rule, target);
  }

  /// Each row's keys go `pitch` after those of the last. The next call may read `ahead` bytes on.
  void read(const core::Offsets& first, const core::Loop& row, const core::Loop& rows, K* keys,
            std::int64_t pitch, std::int64_t ahead = 0) {
    densely(first, row, rows, [&](DenseRows dense, std::int64_t done) {
      dense.ahead = ahead;
      kernels_.encode(rule_, dense, keys + done * pitch, pitch);
    });
  }

  /// The same, and quicker for rows with gaps where the elements of neighbouring rows are adjacent.
  void read_across(const core::Offsets& first, const core::Loop& row, const core::Loop& rows,
                   K* keys, std::int64_t pitch) {
    const std::int64_t vector = lanes_ * rule_.width;
    const std::int64_t batch = kPackedBytes / vector;
    const std::byte* start = input_ + first.input;
    const std::int64_t step = row.step.input;
    // A transposition reads at least 16 bytes from each element on.
    std::int64_t whole =
        rows.step.input == rule_.width && !blender_ ? row.length / lanes_ * lanes_ : 0;
    const std::int64_t rise = std::max<std::int64_t>(step, 0);
    while (whole > 0 && end_ - start < (whole - 1) * rise + rows.length * rule_.width + 16)
      whole -= lanes_;
    // These come first, since their keys overrun into the next row's.
    if (whole < row.length)
      read(first.moved(row.step, whole), {row.length - whole, row.step}, rows, keys + whole, pitch);
    for (std::int64_t lane = 0; lane < whole; lane += lanes_) {
      for (std::int64_t done = 0; done < rows.length; done += batch) {
        const std::int64_t count = std::min(batch, rows.length - done);
        transposes_.into_lanes(start + lane * step + done * rule_.width, step, count,
                               packed_.data());
        kernels_.encode(rule_,
                        {packed_.data(), lanes_, count, vector, packed_.data() + packed_.size()},
                        keys + done * pitch + lane, pitch);
      }
    }
  }

  /// The same for rows of any length.
  void read_rows(const core::Offsets& first, const core::Loop& row, const core::Loop& rows, K* keys,
                 std::int64_t pitch) {
    for (std::int64_t done = 0; done < row.length; done += kLongestRow) {
      const core::Loop piece{std::min(kLongestRow, row.length - done), row.step};
      rows.length > kMostToPack
          ? read_across(first.moved(row.step, done), piece, rows, keys + done, pitch)
          : read(first.moved(row.step, done), piece, rows, keys + done, pitch);
    }
  }

  /// The best key of each row. Their length is a multiple of kMaxVectorBytes in bytes.
  void read_best(const core::Offsets& first, const core::Loop& row, const core::Loop& rows,
                 K* keys) {
    densely(first, row, rows, [&](const DenseRows& dense, std::int64_t done) {
      kernels_.best_of_rows(rule_, dense, keys + done);
    });
  }

  /// Returns how many keys it lists.
  std::int64_t sift(const core::Offsets& first, const core::Loop& row, const Sieve<K>& sieve) {
    std::int64_t listed = 0;
    densely(first, row, {1, {}}, [&](const DenseRows& dense, std::int64_t) {
      listed = kernels_.sift(rule_, dense, sieve);
    });
    return listed;
  }

 private:
  template <typename Use>
  void densely(const core::Offsets& first, const core::Loop& row, const core::Loop& rows,
               const Use& use) {
    if (row.step.input == rule_.width && !blender_)
      return use({input_ + first.input, row.length, rows.length, rows.step.input, end_}, 0);
    const std::int64_t bytes = row.length * rule_.width;
    const std::int64_t batch = kPackedBytes / bytes;
    for (std::int64_t done = 0; done < rows.length; done += batch) {
      const std::int64_t count = std::min(batch, rows.length - done);
      const core::Offsets start = first.moved(rows.step, done);
      if (blender_) blender_->blend(start, row, {count, rows.step}, packed_.data());
      for (std::int64_t r = 0; !blender_ && r < count; ++r)
        pack_(input_ + start.input + r * rows.step.input, row.step.input, row.length,
              &packed_[r * bytes]);
      use({packed_.data(), row.length, count, bytes, packed_.data() + packed_.size()}, done);
    }
  }

  /// So few interleaved rows are quicker to pack one by one than to transpose.
  static constexpr std::int64_t kMostToPack = 4;
  static constexpr std::int64_t kPackedBytes = kLongestRow * 8;

  const core::KeyRule& rule_;
  EncodeKernels<K> kernels_;
  PackKernel pack_;
  Transposes transposes_;
  std::int64_t lanes_;
  const std::byte* input_;
  const std::byte* end_;
  std::optional<Blender> blender_;
  alignas(kCacheLine) std::array<std::byte, kPackedBytes + kMaxVectorBytes> packed_;
};

}  // namespace argpeak::cpu
