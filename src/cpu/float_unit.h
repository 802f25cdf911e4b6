// x86 compares float32 and float64 in half the instructions that integer keys take, and raises the
// invalid flag for any NaN at no cost. Kernels may use that as a first try: see FloatKey.
// WebAssembly has no such flag, so there the float32 kernels look for NaNs and report them.
#pragma once

#include "core/key.h"
#include "cpu/targets.h"

namespace argpeak::cpu {

/// Whether kernels on FloatKey exist for the rule, and the processor reports NaNs to them.
bool has_float_keys(Target target, const core::KeyRule& rule);

/// While it lives, this thread compares subnormals exactly and never traps. The caller's settings
/// and flags come back afterwards.
class FloatUnit {
 public:
  FloatUnit();
  ~FloatUnit();
  FloatUnit(const FloatUnit&) = delete;
  FloatUnit& operator=(const FloatUnit&) = delete;

  /// Whether Max has met a NaN since construction.
  bool saw_nan() const;
#ifdef __wasm__
  static void report_nan();
#endif

 private:
  [[maybe_unused]] unsigned callers_state_ = 0;
};

}  // namespace argpeak::cpu
