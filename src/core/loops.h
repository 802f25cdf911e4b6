// Nested loops over memory. A plan, which is what a back end is given to run, describes a call with
// these loops instead of shapes and strides, so that axes can be reordered, reversed and merged.
// One step of a loop moves through all the call's arrays at once: the input, the one or two
// outputs, and `where`, the optional mask of bools that says which elements compete.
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
  /// The offset in each output, in bytes. A loop along a reduced axis has the step 0 here, because
  /// all its elements contribute to the same result.
  std::array<std::int64_t, 2> output;
  /// A counter that advances with the loops, but is not a memory offset. Usually it is an element's
  /// index, or a number from which the index follows. Each *_plan.h header says what its plan
  /// counts.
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

/// A list of up to kMaxRank loops. Up to kUsualCount loops are stored in the object itself, and a
/// longer list moves to the heap. One call keeps about a dozen such lists on the stack, so room for
/// kMaxRank loops in each could overflow a small stack.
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

/// Appends `outer` as the new outermost loop. If one step of `outer` lands just where the last loop
/// in the list would go next, that loop is lengthened instead. For example, the two loops over a
/// dense 3 x 4 matrix become one loop of 12.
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
