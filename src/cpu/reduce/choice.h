// Decides which kernel runs a reduction, and what part each of the reduction's loops plays in it.
//
// A loop is "kept" if it moves from one output to the next, and "reduced" otherwise. The kernel
// walks along one reduced loop, whose iterations are its "steps". It tracks several winners side by
// side, called "lanes". The lanes may span several other loops, kept or reduced, provided that
// those continue each other in the input's memory. A "block" is the input of one call of the
// kernel, and it may hold several "sets" of lanes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/reduce/reduce.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// Tells a kept loop from a reduced one. No two outputs share an address, so a loop is kept exactly
/// if it moves through the output.
inline bool is_kept(const core::Loop& loop) { return loop.step.output[0] != 0; }

/// The range [begin, end) of positions in a list of loops.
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
  /// True if the input has gaps between elements that the kernel needs adjacent. Each block is then
  /// first copied to scratch memory without the gaps.
  bool is_packed = false;
  /// Three ranges of all_loops(). `steps` is the loop that the kernel walks along, and is empty if
  /// nothing is reduced. `lanes` are the loops that its lanes span. `sets` are the loops that lead
  /// from one set of lanes to the next. Neither `lanes` nor `sets` includes the loop of the steps.
  Places steps;
  Places lanes;
  Places sets;
  /// Roughly the most lanes that one block may have, counting all its sets.
  std::int64_t capacity = 1;
  /// True if the kernel cannot read the `where` mask itself. Each block is then first copied, with
  /// its hidden elements replaced by a value that beats no other.
  bool is_blended = false;
};

/// Lists the plan's kept and reduced loops together, from the smallest input stride to the largest.
core::Loops all_loops(const core::ReducePlan& plan);

Choice choose(const core::ReducePlan& plan, const core::Loops& loops, Target target);

/// The most bytes in one block. The limit bounds the work that is lost when a NaN forces a block to
/// be scanned again.
inline constexpr std::int64_t kLargestBlock = std::int64_t{512} * 1024;
/// The bytes of scratch memory that hold one block after its gaps have been removed.
inline constexpr std::int64_t kPackedBytes = std::int64_t{16} * 1024;

/// The most steps that a block of `lanes` lanes may have. The block's bytes are limited, and some
/// kernels count steps in integers as narrow as the elements.
std::int64_t most_steps(const core::ReducePlan& plan, const Choice& choice, std::int64_t lanes);

}  // namespace argpeak::cpu
