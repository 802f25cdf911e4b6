// The kernels that work on a scan's winners. They merge the winners of two blocks, and convert the
// winners of a scan that compared floats (FloatKey) into exact integer keys.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/key.h"
#include "cpu/keys/writer.h"

namespace argpeak::cpu {

/// Says how to interpret the Winners that the scan of a block has left.
struct Reading {
  /// The formula that turns a winner's position into its ordinal. Its `data` is null, and the user
  /// points it at the positions.
  Positions ordinals;
  /// True if the keys are still floats that give the results directly: see
  /// WinnerKernels::are_plain.
  bool are_plain_floats = false;
};

/// The kernels for keys of one width.
struct WinnerKernels {
  /// Replaces each lane's best key and ordinal with the candidate's, if that has a larger key, or
  /// an equal key and a lower ordinal. `best_ordinals` is null if no indices are wanted.
  void (*merge)(const std::byte* keys, const Positions& ordinals, std::int64_t lanes,
                std::byte* best_keys, std::byte* best_ordinals);
  /// Tells whether the winners of a scan on floats can be written as they are. That fails for a
  /// zero, whose sign may be wrong, and for an infinity when NaNs are omitted, since a set of only
  /// NaNs gives one too.
  bool (*are_plain)(const core::KeyRule& rule, const std::byte* keys, std::int64_t lanes);
  /// Converts the winners of a scan on floats to the rule's integer keys, in place. Returns false
  /// if a winner may be the wrong element, so that the block must be scanned again. `keys` must
  /// have room for whole vectors.
  bool (*to_exact_keys)(const core::KeyRule& rule, std::byte* keys, std::int64_t lanes);
};

const WinnerKernels& winner_kernels(Target target, std::int64_t width);

}  // namespace argpeak::cpu
