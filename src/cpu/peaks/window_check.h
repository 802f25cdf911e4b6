// Checks whether one candidate for a peak beats every element in a box around it. The box is read
// from the input itself, so it may reach beyond the block (tile) in which the candidate was found.
//
// A key is an integer made from an element so that the better element has the larger key
// (core/key.h). An ordinal is an element's rank in the order for ties: of two elements with equal
// keys, the one with the lower ordinal wins.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/key.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// A box of input elements around a candidate, which is called the centre. Each side's `step` is in
/// bytes and is never negative, and the last side is the innermost. `ordinal_step` is how much the
/// ordinal changes with one step.
struct Neighbourhood {
  struct Side {
    std::int64_t length;
    std::int64_t step;
    std::int64_t ordinal_step;
  };

  const std::byte* corner;
  /// The ordinal of the element at `corner`, minus that of the centre. Adding the sides' ordinal
  /// steps gives the same difference for any other element. If it is negative, that element wins a
  /// tie with the centre.
  std::int64_t ordinal;
  std::array<Side, 3> sides;
  /// The end of the input's memory, beyond which no vector may be loaded.
  const std::byte* end;
};

using WindowCheck = bool (*)(const core::KeyRule& rule, const Neighbourhood& around,
                             std::int64_t key);

/// Returns the kernel for this instruction set and key rule. The kernel takes the centre's key as
/// `key`, and returns true if no element of the box beats the centre.
WindowCheck window_check(Target target, const core::KeyRule& rule);

}  // namespace argpeak::cpu
