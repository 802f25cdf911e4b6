// Where a box of lanes has reduced loops, merges the lanes of each output.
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

  /// Leaves the outputs' winners at the front of the arrays. `ordinals` is null without indices.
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

  /// Each output's first lane, and all its lanes from that one.
  std::vector<Lane> firsts_;
  std::vector<Lane> members_;
};

}  // namespace argpeak::cpu
