// A reduction's mask: its kernel reads it or scans blended blocks, and sets that a masked value won
// are fixed.
#pragma once

#include <array>

#include "cpu/keys/mask.h"
#include "cpu/keys/writer.h"
#include "cpu/reduce/scan.h"
#include "cpu/reduce/schedule.h"

namespace argpeak::cpu {

/// All threads share one.
class Masking {
 public:
  Masking(const core::ReducePlan& plan, const Schedule& schedule, Target target);

  std::int64_t scratch_bytes() const { return is_blended_ ? scratch_bytes_ : 0; }

  /// Gives the block, whose elements start at `first`, its mask, or points it to a blended copy in
  /// `scratch`.
  void apply(const core::Offsets& first, const core::Loop& steps, std::byte* scratch,
             Block& block) const;

  /// For a tile's `count` outputs, once they are written.
  void fix_masked_ties(const core::Offsets& first, std::int64_t count, const std::byte* keys) const;

 private:
  /// For up to 64 sets that are adjacent in the mask: how many of each one's elements, in the order
  /// of the search, come before the first that competes. It is -1 if none does.
  std::array<std::int64_t, 64> find_firsts(const core::Offsets& first, std::int64_t count) const;
  /// The first of the run's elements that competes, or its length.
  std::int64_t first_in_run(std::int64_t start) const;
  void fix_set(const core::Offsets& set) const;
  /// The winner has so many before it in the search.
  void write_winner(const core::Offsets& set, std::int64_t before) const;
  void write(const core::Offsets& set, std::int64_t value, std::int64_t index) const;
  void write_nothing(const core::Offsets& set) const { write(set, plan_.keys[0]->nothing, -1); }

  const core::ReducePlan& plan_;
  Blender blender_;
  ResultWriter writer_;
  core::Loops box_;
  bool is_blended_;
  /// The steps lie inside this many of the box's loops in scratch memory.
  std::size_t inner_loops_;
  std::int64_t inner_lanes_;
  std::int64_t scratch_bytes_;
  /// The reduced loops along which the mask changes, in the order of the ordinals: a run, and
  /// the others.
  core::Loop run_{1, {}};
  core::Loops search_;
  core::Offsets to_first_ordinal_{};
};

}  // namespace argpeak::cpu
