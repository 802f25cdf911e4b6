// The kernels that follow a scan: merging winners, and writing them as values and indices.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/key.h"
#include "cpu/targets.h"

namespace argpeak::cpu {

/// A number for each lane: base + factor * position.
struct Positions {
  const std::byte* data;
  std::int64_t width;
  std::int64_t base;
  std::int64_t factor;
};

/// What a block's Winners hold.
struct Reading {
  /// Without their data.
  Positions ordinals;
  /// The keys are FloatKey's, and plain.
  bool are_plain_floats = false;
};

/// For one key width.
struct ResultKernels {
  /// Keeps the better of each lane's best and its candidate. Without indices `best_ordinals` is
  /// null.
  void (*merge)(const std::byte* keys, const Positions& ordinals, std::int64_t lanes,
                std::byte* best_keys, std::byte* best_ordinals);
  /// Whether FloatKey's keys tell the results as they are: none is a zero or -inf.
  bool (*are_plain)(const core::KeyRule& rule, const std::byte* keys, std::int64_t lanes);
  /// Turns FloatKey's keys into the rule's. False if one may stand for the wrong element.
  /// `keys` has room for whole vectors.
  bool (*settle)(const core::KeyRule& rule, std::byte* keys, std::int64_t lanes);
  /// Decodes keys, as ScalarKey::decode does. Plain floats decode as integers do.
  void (*write_values)(const core::KeyRule& rule, core::KeyKind kind, const std::byte* keys,
                       std::int64_t lanes, std::byte* out);
  /// For a factor of 1 or -1.
  void (*write_indices)(const Positions& indices, std::int64_t lanes, std::byte* out,
                        std::int64_t width);
  /// Sets a bit for each float key that stands for a NaN or, with `or_zero`, a zero.
  void (*mark_nans)(const core::KeyRule& rule, const std::byte* keys, std::int64_t lanes,
                    bool or_zero, std::uint64_t* marks);
};

const ResultKernels& result_kernels(Target target, std::int64_t width);

}  // namespace argpeak::cpu
