// Comparing float32 or float64 as floats takes half the instructions that integer keys do, but it
// is wrong if there is a NaN. So kernels first try a block on FloatKey, and repeat it on exact keys
// if the processor's invalid flag shows that they met one. WebAssembly has no such flag, so there
// the float32 kernels look for NaNs as they load.
#pragma once

#include <algorithm>

#include "core/key.h"
#include "cpu/simd/targets.h"
#include "system/float_unit.h"

namespace argpeak::cpu {

using system::FloatUnit;

/// Whether kernels on FloatKey exist for the rule, and the processor reports NaNs to them.
inline bool has_float_keys(Target target, const core::KeyRule& rule) {
  return rule.kind == core::KeyKind::floating && FloatUnit::sees_nans(rule.width) &&
         vector_lanes(target, rule.width) > 1;
}

/// One thread's use of float compares, block by block.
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
