// Controls the processor's floating-point settings, and reads its flag for invalid operations.
// Comparing a NaN raises that flag. So a kernel can compare floats at full speed, and ask
// afterwards whether any of them was a NaN.
#pragma once

#include <cstdint>

namespace argpeak::system {

/// While this object lives, the thread does not flush subnormals to zero and does not trap. The
/// caller's settings and flags are restored when it is destroyed.
class FloatUnit {
 public:
  FloatUnit();
  ~FloatUnit();
  FloatUnit(const FloatUnit&) = delete;
  FloatUnit& operator=(const FloatUnit&) = delete;

  /// Tells how the processor's floating-point maximum instruction behaves. On Arm (true), it gives
  /// NaN if either operand is NaN, and gives +0 for +0 and -0. Elsewhere (false), it gives its
  /// second operand if either operand is NaN or if both are zeros.
#ifdef __aarch64__
  static constexpr bool kMaxPassesNanOn = true;
#else
  static constexpr bool kMaxPassesNanOn = false;
#endif

  /// Whether saw_nan() works on this machine, for floats of `width` bytes.
  static bool sees_nans(std::int64_t width);
  /// Whether this thread has compared a NaN since the object was made.
  bool saw_nan() const;
#ifdef __wasm__
  /// WebAssembly has no floating-point flags. A kernel there must test for NaNs itself, and call
  /// this when it finds one, so that saw_nan() returns true.
  static void report_nan();
#endif

 private:
  [[maybe_unused]] std::uint64_t callers_state_ = 0;
  /// The floating-point flags to restore on Arm, where flags and settings are in separate
  /// registers. On x86, callers_state_ holds both.
  [[maybe_unused]] std::uint64_t callers_flags_ = 0;
};

}  // namespace argpeak::system
