// The kernels that work on the best elements ("winners") that a scan of one block of the input has
// found, one for each of the block's "lanes" (scan.h). They merge the winners of two blocks. They
// also convert the winners of the quick scan that compares floats into "keys", the exact integers
// that rank elements (core/key.h).
//
// A "set" is the elements that give one result. An element's "ordinal" is its number within its
// set, in the order in which ties are won.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/key.h"
#include "cpu/keys/writer.h"

namespace argpeak::cpu {

/// Says how to interpret the Winners that the scan of a block has left.
struct Reading {
  /// The formula that turns a winner's position in its lane into its ordinal: base + factor *
  /// position. `data` is null here, and whoever applies the formula first sets it to the array of
  /// positions.
  Positions ordinals;
  /// True if the array of keys holds the winning floats themselves, at most with their signs
  /// flipped, rather than integer keys. WinnerKernels::are_plain tells when that is allowed.
  bool are_plain_floats = false;
};

/// The kernels for keys of one width.
struct WinnerKernels {
  /// Replaces each lane's best key and ordinal with the candidate's, if that has a larger key, or
  /// an equal key and a lower ordinal. `best_ordinals` is null if no indices are wanted.
  void (*merge)(const std::byte* keys, const Positions& ordinals, std::int64_t lanes,
                std::byte* best_keys, std::byte* best_ordinals);
  /// Tells whether the winners of a scan that compared floats can be written without conversion to
  /// integer keys. It returns false if any winner is a zero, because floats compare -0 equal to +0
  /// and the sign may be wrong. If NaNs are omitted, it also returns false for an infinity, because
  /// a set of only NaNs leaves an infinity as its winner.
  bool (*are_plain)(const core::KeyRule& rule, const std::byte* keys, std::int64_t lanes);
  /// Converts the winners of a scan on floats to the rule's integer keys, in place. Returns false
  /// if a winner may be the wrong element, so that the block must be scanned again. `keys` must
  /// have room for whole vectors.
  bool (*to_exact_keys)(const core::KeyRule& rule, std::byte* keys, std::int64_t lanes);
};

const WinnerKernels& winner_kernels(Target target, std::int64_t width);

}  // namespace argpeak::cpu
