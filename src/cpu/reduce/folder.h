// Merges the partial winners that belong to the same output.
//
// A kernel scans several sequences of elements side by side, called "lanes", and finds a winner for
// each. The "box" is the loops that lead from lane to lane. If one of those loops runs along a
// reduced axis, several lanes compete for one output. The lane with the largest key (an integer
// that ranks the element) wins. Of equal keys the lowest "ordinal" wins, which is an element's
// index among those of its output, counted from the end if the last of equals is to win.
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

  /// Merges the lanes in place. `keys` and `ordinals` start with an entry for each lane, and
  /// afterwards their first `outputs` entries hold the outputs' winners. `ordinals` is null if no
  /// indices are wanted.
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
          // `losing` has all bits set if this lane lacks the best key. Or-ing it in turns the
          // lane's ordinal into UINT64_MAX, which the minimum ignores, so no branch is needed.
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

  /// firsts_ lists the first lane of each output. members_ lists what to add to such a first lane's
  /// number and ordinal to reach each lane of the same output, which is the same for all outputs.
  std::vector<Lane> firsts_;
  std::vector<Lane> members_;
};

}  // namespace argpeak::cpu
