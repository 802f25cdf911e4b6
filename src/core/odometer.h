// Steps through nested loops one iteration at a time, as an odometer counts: the first loop turns
// fastest, and carries into the next. It can start at any iteration, so threads can each take a
// part.
#pragma once

#include <array>
#include <cstdint>

#include "core/loops.h"

namespace argpeak::core {

class Odometer {
 public:
  Odometer(const Loops& loops, const Offsets& origin, std::int64_t iteration)
      : loops_(loops), offsets_(origin) {
    for (std::size_t i = 0; i < loops.size(); ++i) {
      counters_[i] = 0;
      if (iteration == 0) continue;
      counters_[i] = iteration % loops[i].length;
      iteration /= loops[i].length;
      offsets_.add(loops[i].step, counters_[i]);
    }
  }

  const Offsets& offsets() const { return offsets_; }
  std::int64_t counter(std::size_t loop) const { return counters_[loop]; }

  /// Moves to the next iteration. After the last one it wraps round to the first.
  void advance() {
    for (std::size_t i = 0; i < loops_.size(); ++i) {
      if (++counters_[i] < loops_[i].length) {
        offsets_.add(loops_[i].step, 1);
        return;
      }
      offsets_.add(loops_[i].step, 1 - loops_[i].length);
      counters_[i] = 0;
    }
  }

 private:
  const Loops& loops_;
  Offsets offsets_;
  std::array<std::int64_t, kMaxRank> counters_;
};

}  // namespace argpeak::core
