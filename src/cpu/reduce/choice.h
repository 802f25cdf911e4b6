// Which kernel runs a reduction, and over which of its loops.
//
// One reduced loop gives the kernel's steps. Its lanes are a box of other loops, kept or reduced:
// the kernel needs only that they continue each other in the input.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/reduce/reduce.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// Outputs never overlap themselves, so a kept loop always moves through them.
inline bool is_kept(const core::Loop& loop) { return loop.step.output[0] != 0; }

/// Places in a list of loops.
struct Places {
  std::size_t begin = 0;
  std::size_t end = 0;

  bool has(std::size_t place) const { return place >= begin && place < end; }
  bool empty() const { return begin == end; }
  std::int64_t count_in(const core::Loops& loops) const {
    std::int64_t count = 1;
    for (std::size_t i = begin; i < end; ++i) count *= loops[i].length;
    return count;
  }
};

struct Choice {
  ReduceMethod method = ReduceMethod::columns;
  /// The elements that the kernel needs adjacent have gaps, so each block is packed first.
  bool is_packed = false;
  /// In all_loops(): the steps, if anything is reduced; the lanes; and the loops from one set of
  /// lanes to the next. Neither of the last two has the first among it.
  Places steps;
  Places lanes;
  Places sets;
  /// About the most lanes in a block, all its sets together.
  std::int64_t capacity = 1;
  /// The kernel cannot read the mask, so each block is blended first.
  bool is_blended = false;
};

/// Kept and reduced, in the input's memory order.
core::Loops all_loops(const core::ReducePlan& plan);

Choice choose(const core::ReducePlan& plan, const core::Loops& loops, Target target);

/// Bounds the work that is lost when a block has to be scanned again for a NaN.
inline constexpr std::int64_t kLargestBlock = std::int64_t{512} * 1024;
/// Room for one packed block.
inline constexpr std::int64_t kPackedBytes = std::int64_t{16} * 1024;

std::int64_t most_steps(const core::ReducePlan& plan, const Choice& choice, std::int64_t lanes);

}  // namespace argpeak::cpu
