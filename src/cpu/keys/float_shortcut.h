// Decides when a kernel may compare elements as floats.
//
// Kernels usually turn each element into an exact integer "key" and compare those (core/key.h).
// Comparing float32 or float64 directly, which is what FloatKey in key-inl.h does, takes half the
// instructions, but gives a wrong result if there is a NaN. So each block of input is first tried
// with FloatKey, and is repeated with exact keys if the processor's invalid-operation flag shows
// that a NaN was compared. WebAssembly has no such flag, so there the float32 kernels look for NaNs
// as they load.
#pragma once

#include <algorithm>

#include "core/key.h"
#include "cpu/simd/targets.h"
#include "system/float_unit.h"

namespace argpeak::cpu {

using system::FloatUnit;

/// Tells whether the elements that `rule` ranks may be compared as floats. They must be floats, the
/// instruction set `target` must have vectors, and NaNs of their width must be detectable.
inline bool has_float_keys(Target target, const core::KeyRule& rule) {
  return rule.kind == core::KeyKind::floating && FloatUnit::sees_nans(rule.width) &&
         vector_lanes(target, rule.width) > 1;
}

/// Chooses between float comparisons and exact keys for each block that one thread processes. It
/// remembers recent failures, so that an input full of NaNs is not scanned twice throughout.
class FloatShortcut {
 public:
  explicit FloatShortcut(bool is_possible) : is_possible_(is_possible) {}

  /// Processes one block. It first calls as_floats(unit), which returns whether its results can be
  /// trusted, and calls exactly() if not. After one failure, the next block is tried on floats
  /// again. After more in a row, 1, 3, 7 and up to 31 blocks go straight to exactly().
  template <typename AsFloats, typename Exactly>
  void run(const AsFloats& as_floats, const Exactly& exactly) {
    if (is_possible_ && skipped_++ >= pause_) {
      const FloatUnit unit;
      const bool holds = as_floats(unit);
      failures_ = holds ? 0 : std::min(failures_ + 1, kMostFailures);
      pause_ = holds ? 0 : (1 << (failures_ - 1)) - 1;
      skipped_ = 0;
      if (holds) return;
    }
    exactly();
  }

 private:
  static constexpr int kMostFailures = 6;

  bool is_possible_;
  int failures_ = 0;
  int pause_ = 0;
  int skipped_ = 0;
};

}  // namespace argpeak::cpu
