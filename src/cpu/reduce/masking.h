// A reduction's mask: its kernels scan blended blocks, and sets that a filler won are mended.
#pragma once

#include <atomic>

#include "cpu/mask.h"
#include "cpu/reduce/results.h"
#include "cpu/reduce/scan.h"
#include "cpu/reduce/schedule.h"

namespace argpeak::cpu {

/// All threads share one.
class Masking {
 public:
  Masking(const core::ReducePlan& plan, const Schedule& schedule, Target target);

  std::int64_t scratch_bytes() const { return scratch_bytes_; }

  /// Points the block, whose elements start at `first`, to a blended copy in `scratch`.
  void blend(const core::Offsets& first, const core::Loop& steps, std::byte* scratch, Block& block);

  /// For a tile's `count` outputs, once they are written.
  void mend(const core::Offsets& first, std::int64_t count, const std::byte* keys) const;

 private:
  void mend_set(core::Offsets set) const;

  const core::ReducePlan& plan_;
  Blender blender_;
  const ResultKernels& kernels_;
  core::Loops box_;
  /// The steps lie inside this many of the box's loops in scratch memory.
  std::size_t inner_loops_;
  std::int64_t inner_lanes_;
  std::int64_t scratch_bytes_;
  /// The reduced loops along which the mask changes, in the order of the ordinals.
  core::Loops search_;
  core::Offsets to_first_ordinal_{};
  /// Until a real element ties with the filler, a set that the filler won is empty.
  std::atomic<bool> has_met_tie_{false};
};

}  // namespace argpeak::cpu
