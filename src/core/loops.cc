// Sorts and merges nested loops over memory, so that kernels get fewer and longer loops. loops.h
// defines a Loop: a length, and the step that each iteration takes through every array of the call.
#include "core/loops.h"

#include <algorithm>

namespace argpeak::core {
namespace {

/// Whether one step of `outer` lands just where `inner` would go next, in every buffer.
bool continues(const Loop& inner, const Loop& outer) {
  // The plain test would be outer.step == inner.step * inner.length, but that product could
  // overflow. So this tests outer.step - inner.step * (inner.length - 1) == inner.step. That
  // product is the offset of the inner loop's last element, so it cannot overflow.
  Offsets last_step = outer.step;
  last_step.add(inner.step, 1 - inner.length);
  return last_step == inner.step;
}

}  // namespace

void Loops::move_to_heap() {
  if (many_ != nullptr) return;
  many_ = std::make_unique<std::array<Loop, kMaxRank>>();
  std::copy_n(items_, size_, many_->data());
  items_ = many_->data();
}

void append_merging(Loops& loops, const Loop& outer) {
  if (!loops.empty() && continues(loops.back(), outer)) {
    loops.back().length *= outer.length;
  } else {
    loops.push_back(outer);
  }
}

void sort_and_merge(Loops& loops) {
  if (loops.size() < 2) return;
  // The loops are sorted by their step through the input, smallest (innermost) first, except that a
  // step of 0 must come last. Such a loop rereads the same elements, and as an inner loop it would
  // interrupt the reading of adjacent memory. Subtracting 1 and comparing as unsigned turns 0 into
  // the largest number.
  std::sort(loops.begin(), loops.end(), [](const Loop& a, const Loop& b) {
    return static_cast<std::uint64_t>(a.step.input - 1) <
           static_cast<std::uint64_t>(b.step.input - 1);
  });
  Loops merged;
  for (const Loop& loop : loops) append_merging(merged, loop);
  loops = merged;
}

}  // namespace argpeak::core
