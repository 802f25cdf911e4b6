// Nested loops over memory, from which plans are made. A plan replaces shapes and strides with
// loops, so that axes can be reordered, reversed and merged. One step of a loop moves through the
// input, the outputs and the `where` mask at once.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#include "argpeak/dims.h"

namespace argpeak::core {

/// Where an element lies, or how far one step along a loop moves it.
struct Offsets {
  /// The offset in the input, in bytes.
  std::int64_t input;
  /// The offset in each output, in bytes. A loop over an axis that is reduced away leaves these
  /// alone.
  std::array<std::int64_t, 2> output;
  /// A number that counts elements. Each plan says how it gives an element's index and breaks a
  /// tie.
  std::int64_t ordinal;
  /// The offset in the `where` mask, in bytes, if the call has one.
  std::int64_t mask;

  void add(const Offsets& step, std::int64_t times) {
    input += step.input * times;
    output[0] += step.output[0] * times;
    output[1] += step.output[1] * times;
    ordinal += step.ordinal * times;
    mask += step.mask * times;
  }

  Offsets moved(const Offsets& step, std::int64_t times) const {
    Offsets sum = *this;
    sum.add(step, times);
    return sum;
  }

  Offsets times(std::int64_t factor) const {
    Offsets product{};
    product.add(*this, factor);
    return product;
  }

  bool operator==(const Offsets&) const = default;
};

struct Loop {
  std::int64_t length;
  Offsets step;
};

/// A list of up to kMaxRank loops. The first few are stored inline, and a longer list moves to the
/// heap. Room for all of them inline would overflow a small stack, as a call holds a dozen lists.
class Loops {
 public:
  Loops() { items_ = usual_.data(); }
  Loops(const Loops& other) : Loops() { *this = other; }
  Loops& operator=(const Loops& other) {
    if (this == &other) return *this;
    if (other.size_ > kUsualCount) move_to_heap();
    size_ = other.size_;
    std::copy_n(other.items_, size_, items_);
    return *this;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Loop* begin() { return items_; }
  Loop* end() { return items_ + size_; }
  const Loop* begin() const { return items_; }
  const Loop* end() const { return items_ + size_; }
  Loop& operator[](std::size_t i) { return items_[i]; }
  const Loop& operator[](std::size_t i) const { return items_[i]; }
  Loop& back() { return items_[size_ - 1]; }
  const Loop& back() const { return items_[size_ - 1]; }

  void push_back(const Loop& loop) {
    if (size_ >= kUsualCount) move_to_heap();
    if (size_ == kMaxRank) detail::throw_rank_too_high();
    items_[size_++] = loop;
  }
  void pop_back() { --size_; }

 private:
  static constexpr std::size_t kUsualCount = 10;

  void move_to_heap();

  std::size_t size_ = 0;
  Loop* items_;
  std::unique_ptr<std::array<Loop, kMaxRank>> many_;
  std::array<Loop, kUsualCount> usual_;
};

/// Returns a loop over the same elements that runs towards higher addresses in the input. If that
/// reverses the loop, `origin` is moved to what was its last element.
inline Loop forwards(const Loop& loop, Offsets& origin) {
  if (loop.step.input >= 0) return loop;
  origin.add(loop.step, loop.length - 1);
  return {loop.length, loop.step.times(-1)};
}

/// Adds a loop outside the others. If it merely continues the last one, as the rows of a dense
/// matrix continue each other, that loop is lengthened instead.
void append_merging(Loops& loops, const Loop& outer);

/// Sorts the loops by their steps through the input, smallest first, and merges those that continue
/// each other. No loop may run backwards through the input: see forwards().
void sort_and_merge(Loops& loops);

inline std::int64_t iteration_count(const Loops& loops) {
  std::int64_t count = 1;
  for (const Loop& loop : loops) count *= loop.length;
  return count;
}

}  // namespace argpeak::core
