#include "core/loops.h"

#include <algorithm>

namespace argpeak::core {
namespace {

/// Whether one step of `outer` lands just where `inner` would go next, in every buffer.
bool continues(const Loop& inner, const Loop& outer) {
  // The test is outer.step == inner.step * inner.length, but that product could overflow. The
  // product with length - 1 cannot, as it is the offset of an element.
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
  // Subtracting 1 wraps a step of 0 round to the largest number. That puts a broadcast loop
  // outermost, where it does not interrupt the reading of adjacent memory.
  std::sort(loops.begin(), loops.end(), [](const Loop& a, const Loop& b) {
    return static_cast<std::uint64_t>(a.step.input - 1) <
           static_cast<std::uint64_t>(b.step.input - 1);
  });
  Loops merged;
  for (const Loop& loop : loops) append_merging(merged, loop);
  loops = merged;
}

}  // namespace argpeak::core
