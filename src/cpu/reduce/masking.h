// Applies the `where` mask to a reduction.
//
// A hidden element is replaced by a "masked value" that beats no other. Either the kernel does that
// as it loads, or it scans a copy of the block in which that has been done (a "blended" block). The
// masked value can tie with real elements, such as -inf. So for each set that it has won, the mask
// is searched for the first element that really competes, and the result is corrected.
#pragma once

#include <array>

#include "cpu/keys/mask.h"
#include "cpu/keys/writer.h"
#include "cpu/reduce/scan.h"
#include "cpu/reduce/schedule.h"

namespace argpeak::cpu {

/// This class has no state that changes, so all threads share one object.
class Masking {
 public:
  Masking(const core::ReducePlan& plan, const Schedule& schedule, Target target);

  std::int64_t scratch_bytes() const { return is_blended_ ? scratch_bytes_ : 0; }

  /// Prepares a block whose elements start at `first`. If the kernel reads the mask itself, this
  /// sets block.mask. Otherwise it makes a blended copy in `scratch` and points the block to that.
  void apply(const core::Offsets& first, const core::Loop& steps, std::byte* scratch,
             Block& block) const;

  /// Corrects those of a tile's `count` outputs whose winning key is the masked value's. Call it
  /// after the outputs have been written.
  void fix_masked_ties(const core::Offsets& first, std::int64_t count, const std::byte* keys) const;

 private:
  /// Searches up to 64 sets together, whose bytes of the mask are adjacent. For each set, it gives
  /// the number of hidden elements before the first one that competes, or -1 if all are hidden.
  std::array<std::int64_t, 64> find_firsts(const core::Offsets& first, std::int64_t count) const;
  /// Searches along run_ from the mask's offset `start`. Gives the position of the first element
  /// that competes, or the run's length if all are hidden.
  std::int64_t first_in_run(std::int64_t start) const;
  void fix_set(const core::Offsets& set) const;
  /// Writes the result of a set whose winner comes after `before` hidden elements in the search.
  void write_winner(const core::Offsets& set, std::int64_t before) const;
  void write(const core::Offsets& set, std::int64_t value, std::int64_t index) const;
  void write_nothing(const core::Offsets& set) const { write(set, plan_.keys[0]->nothing, -1); }

  const core::ReducePlan& plan_;
  Blender blender_;
  ResultWriter writer_;
  core::Loops box_;
  bool is_blended_;
  /// In a blended copy, this many of the lanes' loops are nested inside the loop of the steps.
  std::size_t inner_loops_;
  std::int64_t inner_lanes_;
  std::int64_t scratch_bytes_;
  /// The search for a set's first competing element follows the reduced loops along which the mask
  /// changes, in the order that settles ties. run_ is the innermost of them, and search_ has the
  /// rest.
  core::Loop run_{1, {}};
  core::Loops search_;
  core::Offsets to_first_ordinal_{};
};

}  // namespace argpeak::cpu
