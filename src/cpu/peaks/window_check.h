// Checks whether one candidate for a peak beats a box of elements around it. The box is read from
// the input itself, so it may reach beyond the candidate's tile.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/key.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// A box of input elements around a candidate, which is called the centre. Steps are in bytes and
/// are never negative. The last side has the smallest step.
struct Neighbourhood {
  struct Side {
    std::int64_t length;
    std::int64_t step;
    std::int64_t ordinal_step;
  };

  const std::byte* corner;
  /// The corner's ordinal minus the centre's. An element for which this difference is negative wins
  /// a tie with the centre.
  std::int64_t ordinal;
  std::array<Side, 3> sides;
  /// The end of the input's memory, beyond which no vector may be loaded.
  const std::byte* end;
};

using WindowCheck = bool (*)(const core::KeyRule& rule, const Neighbourhood& around,
                             std::int64_t key);

/// Returns the kernel that tells whether the centre, whose key is `key`, beats the whole box.
WindowCheck window_check(Target target, const core::KeyRule& rule);

}  // namespace argpeak::cpu
