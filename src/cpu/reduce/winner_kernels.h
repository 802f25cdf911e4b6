// The kernels that follow a scan: merging winners, and turning floats into keys.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/key.h"
#include "cpu/keys/writer.h"

namespace argpeak::cpu {

/// What a block's Winners hold.
struct Reading {
  /// Without their data.
  Positions ordinals;
  /// The keys are FloatKey's, and plain.
  bool are_plain_floats = false;
};

/// For one key width.
struct WinnerKernels {
  /// Keeps the better of each lane's best and its candidate. Without indices `best_ordinals` is
  /// null.
  void (*merge)(const std::byte* keys, const Positions& ordinals, std::int64_t lanes,
                std::byte* best_keys, std::byte* best_ordinals);
  /// Whether FloatKey's keys tell the results as they are: none is a zero or -inf.
  bool (*are_plain)(const core::KeyRule& rule, const std::byte* keys, std::int64_t lanes);
  /// Turns FloatKey's keys into the rule's. False if one may stand for the wrong element.
  /// `keys` has room for whole vectors.
  bool (*to_exact_keys)(const core::KeyRule& rule, std::byte* keys, std::int64_t lanes);
};

const WinnerKernels& winner_kernels(Target target, std::int64_t width);

}  // namespace argpeak::cpu
