// Reads rows of an input with any strides as keys, for one thread. Elements that the `where` mask
// hides get the key of a value that beats no other (mask.h). Rows with gaps or a mask are first
// copied to a small buffer. `row` is always the loop along a row, and `rows` the loop from one row
// to the next.
#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "core/arithmetic.h"
#include "core/buffers.h"
#include "cpu/keys/encode.h"
#include "cpu/keys/mask.h"
#include "cpu/simd/pack.h"
#include "cpu/simd/transposes.h"

namespace argpeak::cpu {

/// Gives how many strided rows to read together. The aim is enough neighbouring rows to use all of
/// each cache line, but no more than lets their keys fit a near cache.
inline std::int64_t rows_to_stage(std::int64_t length, std::int64_t width) {
  constexpr std::int64_t kMostKeys = 1 << 18;
  return std::clamp<std::int64_t>(kMostKeys / std::max<std::int64_t>(length, 1), 1,
                                  kCacheLine / width);
}

/// Gives the distance between rows of keys in scratch memory. It leaves room for kernels to write
/// past a row's end. It is never a power of two, which would make the rows compete for the same
/// cache sets.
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

  /// Writes the keys of row r at keys + r * pitch. `ahead` is a hint for prefetching: how many
  /// bytes further on the next call will read.
  void read(const core::Offsets& first, const core::Loop& row, const core::Loop& rows, K* keys,
            std::int64_t pitch, std::int64_t ahead = 0) {
    densely(first, row, rows, [&](DenseRows dense, std::int64_t done) {
      dense.ahead = ahead;
      kernels_.encode(rule_, dense, keys + done * pitch, pitch);
    });
  }

  /// Like read(), but quicker for strided rows whose neighbours are adjacent, such as the columns
  /// of a matrix, because it transposes them.
  void read_across(const core::Offsets& first, const core::Loop& row, const core::Loop& rows,
                   K* keys, std::int64_t pitch) {
    const std::int64_t vector = lanes_ * rule_.width;
    const std::int64_t batch = kPackedBytes / vector;
    const std::byte* start = input_ + first.input;
    const std::int64_t step = row.step.input;
    // The first `whole` elements of each row are transposed. The transposition loads at least 16
    // bytes at a time, so `whole` is cut until that stays within the input.
    std::int64_t whole =
        rows.step.input == rule_.width && !blender_ ? row.length / lanes_ * lanes_ : 0;
    const std::int64_t rise = std::max<std::int64_t>(step, 0);
    while (whole > 0 && end_ - start < (whole - 1) * rise + rows.length * rule_.width + 16)
      whole -= lanes_;
    // Read the rest of each row first. That may write past a row's end into the next row's keys,
    // which the loop below then overwrites.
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

  /// Like read(), but the rows may be longer than kLongestRow.
  void read_rows(const core::Offsets& first, const core::Loop& row, const core::Loop& rows, K* keys,
                 std::int64_t pitch) {
    for (std::int64_t done = 0; done < row.length; done += kLongestRow) {
      const core::Loop piece{std::min(kLongestRow, row.length - done), row.step};
      rows.length > kMostToPack
          ? read_across(first.moved(row.step, done), piece, rows, keys + done, pitch)
          : read(first.moved(row.step, done), piece, rows, keys + done, pitch);
    }
  }

  /// Writes the best key of each row. A row's length in bytes must be a multiple of
  /// kMaxVectorBytes.
  void read_best(const core::Offsets& first, const core::Loop& row, const core::Loop& rows,
                 K* keys) {
    densely(first, row, rows, [&](const DenseRows& dense, std::int64_t done) {
      kernels_.best_of_rows(rule_, dense, keys + done);
    });
  }

  /// Counts and lists the keys of one row, as Sieve describes. Returns how many it has listed.
  std::int64_t sift(const core::Offsets& first, const core::Loop& row, const Sieve<K>& sieve) {
    std::int64_t listed = 0;
    densely(first, row, {1, {}}, [&](const DenseRows& dense, std::int64_t) {
      listed = kernels_.sift(rule_, dense, sieve);
    });
    return listed;
  }

  /// These two do what read() and sift() do, for a row of up to kLongestRow scattered elements.
  /// Element i of that row lies positions[i] steps from `first`.
  void read_scattered(const core::Offsets& first, const core::Offsets& step,
                      std::span<const std::int64_t> positions, K* keys) {
    kernels_.encode(rule_, gathered(first, step, positions), keys, 0);
  }
  std::int64_t sift_scattered(const core::Offsets& first, const core::Offsets& step,
                              std::span<const std::int64_t> positions, const Sieve<K>& sieve) {
    return kernels_.sift(rule_, gathered(first, step, positions), sieve);
  }

 private:
  /// Copies scattered elements to the buffer. Each is likely to miss the cache, so it is prefetched
  /// while those before it are copied.
  DenseRows gathered(const core::Offsets& first, const core::Offsets& step,
                     std::span<const std::int64_t> positions) {
    const std::int64_t count = std::ssize(positions);
    assert(count <= kLongestRow);
    constexpr std::int64_t kElementsAhead = 48;
    core::with_width(rule_.width, [&](auto zero) {
      using T = decltype(zero);
      const std::byte* const from = input_ + first.input;
      const std::int64_t stride = step.input;
      const std::int64_t* const places = positions.data();
      std::byte* const to = packed_.data();
      for (std::int64_t i = 0, end = count; i < end; ++i) {
        __builtin_prefetch(from + places[std::min(i + kElementsAhead, end - 1)] * stride);
        core::store(to + i * sizeof(T), core::load<T>(from + places[i] * stride));
      }
      for (std::int64_t i = 0; blender_ && i < count; ++i) {
        const bool competes = blender_->mask.allows(first.mask + places[i] * step.mask);
        const T own = core::load<T>(to + i * sizeof(T));
        core::store(to + i * sizeof(T), competes ? own : static_cast<T>(blender_->masked_value));
      }
    });
    return {packed_.data(), count, 1, count * rule_.width, packed_.data() + packed_.size()};
  }

  /// Calls use(dense, done) with the rows as adjacent elements, copying them first if they have
  /// gaps or a mask. `done` is the number of rows that earlier calls were given.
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

  /// Up to this many interleaved rows are quicker to copy one by one than to transpose.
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
