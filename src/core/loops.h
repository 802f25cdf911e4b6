// Nested loops over memory, from which plans are made.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>

#include "argpeak/dims.h"

namespace argpeak::core {

/// Where an element lies, or how far one step along a loop moves it.
struct Offsets {
  /// Bytes in the input.
  std::int64_t input;
  /// Kept loops move through the outputs, in bytes.
  std::array<std::int64_t, 2> output;
  /// The element's number, from which each plan says how to get its index and to break a tie.
  std::int64_t ordinal;
  /// Bytes in the mask, if there is one.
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

/// Up to kMaxRank. Only unusually many are on the heap: a call holds a dozen lists, and must fit a
/// small stack.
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

/// The loop, turned round if it runs backwards through the input. `origin` moves to its new start.
inline Loop forwards(const Loop& loop, Offsets& origin) {
  if (loop.step.input >= 0) return loop;
  origin.add(loop.step, loop.length - 1);
  return {loop.length, loop.step.times(-1)};
}

/// Adds an outer loop, or lengthens the last one if it continues that.
void append_merging(Loops& loops, const Loop& outer);

/// Puts the loops in the input's memory order, innermost first, and joins those that continue each
/// other. None may run backwards through the input.
void sort_and_merge(Loops& loops);

inline std::int64_t iteration_count(const Loops& loops) {
  std::int64_t count = 1;
  for (const Loop& loop : loops) count *= loop.length;
  return count;
}

}  // namespace argpeak::core
