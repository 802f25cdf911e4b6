// Writes the winners of a tile, which is the outputs that one call of a kernel covers. If those
// outputs are one dense run, it writes them directly. Otherwise it writes them to scratch memory
// and copies them from there to their places.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/reduce_plan.h"
#include "cpu/reduce/scan.h"
#include "cpu/reduce/winner_kernels.h"

namespace argpeak::cpu {

class TileWriter {
 public:
  /// `box` has the loops that the kernel's lanes span. A tile's outputs are in the order of the
  /// kept loops among those. A tile at the edge may have fewer iterations of the outermost.
  TileWriter(const core::ReducePlan& plan, Target target, const core::Loops& box);

  /// The scratch memory that write() needs. It needs none if the outputs are one dense run.
  std::int64_t scratch_bytes() const { return is_dense_ ? 0 : 2 * half_bytes_; }

  Destinations destinations(const core::Offsets& first) const;

  void write(const core::Offsets& first, std::int64_t count, const Winners& winners,
             const Reading& reading, std::byte* scratch) const;

 private:
  /// Gives the distance in input bytes from the set of the tile's first output to the set of output
  /// number `output`.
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
