#include "core/loops.h"

#include <algorithm>

namespace argpeak::core {
namespace {

bool continues(const Loop& inner, const Loop& outer) {
  // Compared as outer - inner * (length - 1) == inner, whose product is known not to overflow.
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
  // Broadcast loops go outermost, where they cost no locality.
  std::sort(loops.begin(), loops.end(), [](const Loop& a, const Loop& b) {
    return static_cast<std::uint64_t>(a.step.input - 1) <
           static_cast<std::uint64_t>(b.step.input - 1);
  });
  Loops merged;
  for (const Loop& loop : loops) append_merging(merged, loop);
  loops = merged;
}

}  // namespace argpeak::core
