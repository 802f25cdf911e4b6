// Applies the `where` mask to a reduction.
//
// A hidden element is replaced by a "masked value" that beats no other. Either the kernel does that
// as it loads, or it scans a copy of the block in which that has been done (a "blended" block). The
// masked value can tie with real elements, such as -inf. So for each set that it has won, the mask
// is searched for the first element that really competes, and the result is corrected. A set is the
// elements that are reduced to one result.
#pragma once

#include <array>

#include "cpu/keys/mask.h"
#include "cpu/keys/masked_ties.h"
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
  static constexpr std::int64_t kSetsTogether = 64;
  using HiddenCounts = std::array<std::int64_t, kSetsTogether>;

  /// Counts the hidden elements that the search meets before the set's first real one. If all are
  /// hidden, that is search_length_.
  std::int64_t count_hidden(const core::Offsets& set) const;
  /// Does what count_hidden() does for `count` sets at once, whose bytes of the mask are adjacent.
  HiddenCounts count_hidden_together(const core::Offsets& first, std::int64_t count) const;
  /// Searches along run_ from the mask's offset `start`. Gives the position of the first element
  /// that competes, or the run's length if all are hidden.
  std::int64_t first_in_run(std::int64_t start) const;
  /// Corrects the result of a set that the masked value has won. `hidden` is its count_hidden().
  void fix_set(const core::Offsets& set, std::int64_t hidden) const;
  void write(const core::Offsets& set, std::int64_t value, std::int64_t index) const;

  const core::ReducePlan& plan_;
  MaskedTies ties_;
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
  std::int64_t search_length_ = 1;
  core::Offsets to_first_ordinal_{};
};

}  // namespace argpeak::cpu
