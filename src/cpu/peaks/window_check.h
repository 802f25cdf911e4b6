// Checks one element against a box of its window, in the input.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/key.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// The elements around one that may be a peak. No step is negative, and the last is the shortest.
struct Neighbourhood {
  struct Side {
    std::int64_t length;
    std::int64_t step;
    std::int64_t ordinal_step;
  };

  const std::byte* corner;
  /// The corner's ordinal, less the centre's.
  std::int64_t ordinal;
  std::array<Side, 3> sides;
  const std::byte* end;
};

using WindowCheck = bool (*)(const core::KeyRule& rule, const Neighbourhood& around,
                             std::int64_t key);

/// The kernel that tells whether none of them beats the centre's key.
WindowCheck window_check(Target target, const core::KeyRule& rule);

}  // namespace argpeak::cpu
