// Merges the lanes that belong to the same output.
//
// A kernel finds one winner for each of its lanes, and the lanes span a few loops, called the box.
// If one of those loops is reduced, several lanes hold partial winners of one output. The largest
// key among them wins, and of equal keys the lowest ordinal (the element's number within its set).
#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "core/arithmetic.h"
#include "cpu/reduce/choice.h"

namespace argpeak::cpu {

class Folder {
 public:
  explicit Folder(const core::Loops& box) {
    if (std::all_of(box.begin(), box.end(), is_kept)) return;
    firsts_ = members_ = {{0, 0}};
    std::int64_t lanes = 1;
    for (const core::Loop& loop : box) {
      std::vector<Lane>& list = is_kept(loop) ? firsts_ : members_;
      const std::size_t inner = list.size();
      for (std::int64_t n = 1; n < loop.length; ++n) {
        for (std::size_t i = 0; i < inner; ++i)
          list.push_back({list[i].number + n * lanes, list[i].ordinal + n * loop.step.ordinal});
      }
      lanes *= loop.length;
    }
  }

  bool is_needed() const { return !members_.empty(); }
  std::int64_t outputs_in(std::int64_t lanes) const {
    return is_needed() ? lanes / std::ssize(members_) : lanes;
  }

  /// Merges the lanes in place, so that the first `outputs` entries of the arrays are the outputs'
  /// winners. `ordinals` is null if no indices are wanted.
  template <typename T>
  void fold(std::int64_t outputs, T* keys, std::int64_t* ordinals) const {
    for (std::int64_t output = 0; output < outputs; ++output) {
      const std::int64_t first = firsts_[output].number;
      T best = std::numeric_limits<T>::min();
      for (const Lane& member : members_) best = std::max(best, keys[first + member.number]);
      if (ordinals != nullptr) {
        std::uint64_t least = UINT64_MAX;
        for (const Lane& member : members_) {
          const std::int64_t lane = first + member.number;
          // All ones for a lane without the best key, which takes it out of the minimum without a
          // branch.
          const std::uint64_t losing = -static_cast<std::uint64_t>(keys[lane] != best);
          least =
              std::min(least, static_cast<std::uint64_t>(ordinals[lane] + member.ordinal) | losing);
        }
        ordinals[output] = static_cast<std::int64_t>(least);
      }
      keys[output] = best;
    }
  }

 private:
  struct Lane {
    std::int64_t number;
    std::int64_t ordinal;
  };

  /// firsts_ has the first lane of each output. members_ has the offsets from that lane to each
  /// lane of the same output.
  std::vector<Lane> firsts_;
  std::vector<Lane> members_;
};

}  // namespace argpeak::cpu
