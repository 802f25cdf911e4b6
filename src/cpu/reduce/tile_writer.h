// Writes a tile's winners to a reduction's outputs.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/reduce_plan.h"
#include "cpu/reduce/scan.h"
#include "cpu/reduce/winner_kernels.h"

namespace argpeak::cpu {

class TileWriter {
 public:
  /// A tile's outputs follow the kept loops of `box`. It may end early in the outermost.
  TileWriter(const core::ReducePlan& plan, Target target, const core::Loops& box);

  /// Results wait there for outputs that are not one dense run.
  std::int64_t scratch_bytes() const { return is_dense_ ? 0 : 2 * half_bytes_; }

  Destinations destinations(const core::Offsets& first) const;

  void write(const core::Offsets& first, std::int64_t count, const Winners& winners,
             const Reading& reading, std::byte* scratch) const;

 private:
  /// Where the set of a tile's output starts, from the tile's first.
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
