// Nested loops over memory, from which plans are made.
#pragma once

#include <array>
#include <cstdint>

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

using Loops = detail::AxisList<Loop>;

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
