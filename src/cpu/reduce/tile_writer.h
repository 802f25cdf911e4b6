// Writes the results of a reduction, one "tile" at a time. A tile is the group of outputs that one
// call of a kernel covers. If those outputs are adjacent in memory, the results are written
// directly. Otherwise they are written to scratch memory and copied from there to their places.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/reduce_plan.h"
#include "cpu/reduce/scan.h"
#include "cpu/reduce/winner_kernels.h"

namespace argpeak::cpu {

class TileWriter {
 public:
  /// The kernel scans several sequences of elements side by side, and `box` has the loops that lead
  /// from one sequence to the next, innermost first. The loops in `box` that move through the
  /// output give the order of a tile's results. A tile at the edge of the output may be cut short
  /// along the outermost of those loops.
  TileWriter(const core::ReducePlan& plan, Target target, const core::Loops& box);

  /// The scratch memory that write() needs. It needs none if the outputs are one dense run.
  std::int64_t scratch_bytes() const { return is_dense_ ? 0 : 2 * half_bytes_; }

  Destinations destinations(const core::Offsets& first) const;

  void write(const core::Offsets& first, std::int64_t count, const Winners& winners,
             const Reading& reading, std::byte* scratch) const;

 private:
  /// A "set" is the input elements that give one result. This returns how many bytes the set of the
  /// tile's result number `output` lies beyond the set of the tile's first result.
  std::int64_t offset_of_set(std::int64_t output) const;
  void scatter(std::size_t output, const std::byte* results, std::int64_t count,
               std::int64_t offset) const;

  const core::ReducePlan& plan_;
  Target target_;
  core::Loops loops_;
  bool is_dense_ = true;
  std::int64_t half_bytes_;
};

}  // namespace argpeak::cpu
