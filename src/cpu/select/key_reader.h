// One thread's access to an input of any strides, as keys.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "core/buffers.h"
#include "cpu/pack.h"
#include "cpu/select/kernels.h"
#include "cpu/transposes.h"

namespace argpeak::cpu {

/// Places `step` bytes apart.
struct Run {
  std::int64_t count;
  std::int64_t step;
};

template <typename K>
class KeyReader {
 public:
  /// The most elements in a row.
  static constexpr std::int64_t kLongestRow = 1024;

  KeyReader(const core::Buffer& input, const core::KeyRule& rule, Target target)
      : rule_(rule),
        kernels_(input_kernels<K>(target, rule)),
        pack_(pack_kernel(target, rule.width)),
        transposes_(transposes(target, rule.width)),
        lanes_(vector_lanes(target, rule.width)),
        end_(input.end()) {}

  /// Each row's keys go `pitch` after those of the last.
  void read(const std::byte* first, Run row, Run rows, K* keys, std::int64_t pitch) {
    densely(first, row, rows, [&](const DenseRows& dense, std::int64_t done) {
      kernels_.encode(rule_, dense, keys + done * pitch, pitch);
    });
  }

  /// The same for rows with gaps, where the elements of neighbouring rows are adjacent.
  void read_across(const std::byte* first, Run row, Run rows, K* keys, std::int64_t pitch) {
    const std::int64_t vector = lanes_ * rule_.width;
    const std::int64_t batch = kPackedBytes / vector;
    // A transposition reads at least 16 bytes from each element on.
    std::int64_t whole = rows.step == rule_.width ? row.count / lanes_ * lanes_ : 0;
    while (whole > 0 && end_ - first < (whole - 1) * row.step + rows.count * rule_.width + 16)
      whole -= lanes_;
    // These come first, since their keys overrun into the next row's.
    if (whole < row.count)
      read(first + whole * row.step, {row.count - whole, row.step}, rows, keys + whole, pitch);
    for (std::int64_t lane = 0; lane < whole; lane += lanes_) {
      for (std::int64_t done = 0; done < rows.count; done += batch) {
        const std::int64_t count = std::min(batch, rows.count - done);
        transposes_.into_lanes(first + lane * row.step + done * rows.step, row.step, count,
                               packed_.data());
        kernels_.encode(rule_,
                        {packed_.data(), lanes_, count, vector, packed_.data() + packed_.size()},
                        keys + done * pitch + lane, pitch);
      }
    }
  }

  /// The best key of each row. Their length is a multiple of kMaxVectorBytes in bytes.
  void read_best(const std::byte* first, Run row, Run rows, K* keys) {
    densely(first, row, rows, [&](const DenseRows& dense, std::int64_t done) {
      kernels_.best_of_rows(rule_, dense, keys + done);
    });
  }

  bool is_unbeaten(Neighbourhood& around, K key) const {
    around.end = end_;
    return kernels_.is_unbeaten(rule_, around, key);
  }

 private:
  template <typename Use>
  void densely(const std::byte* first, Run row, Run rows, const Use& use) {
    if (row.step == rule_.width) return use({first, row.count, rows.count, rows.step, end_}, 0);
    const std::int64_t bytes = row.count * rule_.width;
    const std::int64_t batch = kPackedBytes / bytes;
    for (std::int64_t done = 0; done < rows.count; done += batch) {
      const std::int64_t count = std::min(batch, rows.count - done);
      for (std::int64_t r = 0; r < count; ++r)
        pack_(first + (done + r) * rows.step, row.step, row.count, &packed_[r * bytes]);
      use({packed_.data(), row.count, count, bytes, packed_.data() + packed_.size()}, done);
    }
  }

  static constexpr std::int64_t kPackedBytes = kLongestRow * 8;

  const core::KeyRule& rule_;
  InputKernels<K> kernels_;
  PackKernel pack_;
  Transposes transposes_;
  std::int64_t lanes_;
  const std::byte* end_;
  alignas(kCacheLine) std::array<std::byte, kPackedBytes + kMaxVectorBytes> packed_;
};

}  // namespace argpeak::cpu
