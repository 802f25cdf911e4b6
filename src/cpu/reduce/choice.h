// Decides which kernel runs a reduction, and what part each of the reduction's loops plays in it.
//
// A reduction is a nest of loops over the input (core/reduce_plan.h). A loop is "kept" if it moves
// from one output to the next, and "reduced" if it moves among the elements of one output.
//
// The kernel walks along one reduced loop, whose iterations are its "steps". It does so for several
// starting points side by side, called "lanes", and finds a winner for each. The lanes may span
// several other loops, kept or reduced, provided that the lanes are evenly spaced in the input. A
// "block" is the input of one call of the kernel. A block may repeat its lanes at several offsets
// in the input, and each repetition is a "slab": one matrix of a batch, for example.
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
  /// The role of each loop, as ranges of positions in the list from all_loops(). `steps` is the
  /// loop that the kernel walks along, and is empty if nothing is reduced. `lanes` are the loops
  /// that the lanes of one slab span. `slabs` are the loops that lead from one slab to the next,
  /// and is empty if a block has a single slab. Neither `lanes` nor `slabs` includes the loop of
  /// the steps.
  Places steps;
  Places lanes;
  Places slabs;
  /// Roughly the most lanes that one block may have, counting all its slabs.
  std::int64_t capacity = 1;
  /// True if there is a `where` mask that the kernel cannot read itself. Each block is then first
  /// copied, and in the copy the elements that the mask hides are replaced by the worst possible
  /// value.
  bool is_blended = false;
};

/// Lists the plan's kept and reduced loops together, from the smallest input stride to the largest.
core::Loops all_loops(const core::ReducePlan& plan);

Choice choose(const core::ReducePlan& plan, const core::Loops& loops, Target target);

/// The most bytes in one block. A block of floats is first scanned by a quick kernel that cannot
/// handle NaNs, and is scanned again if a NaN turns up. This limit bounds the work that is
/// repeated.
inline constexpr std::int64_t kLargestBlock = std::int64_t{512} * 1024;
/// The bytes of scratch memory that hold one block after its gaps have been removed.
inline constexpr std::int64_t kPackedBytes = std::int64_t{16} * 1024;

/// Gives the most steps that a block of `lanes` lanes may have. There are two limits: the size of a
/// block in bytes, and, for kernels that count steps in integers as narrow as the elements, the
/// range of those integers. Returns INT64_MAX for the methods that always take whole rows.
std::int64_t most_steps(const core::ReducePlan& plan, const Choice& choice, std::int64_t lanes);

}  // namespace argpeak::cpu
