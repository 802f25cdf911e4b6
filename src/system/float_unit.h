// The processor's settings and flags for floats.
#pragma once

#include <cstdint>

namespace argpeak::system {

/// While it lives, this thread compares subnormals exactly and never traps. The caller's settings
/// and flags come back afterwards.
class FloatUnit {
 public:
  FloatUnit();
  ~FloatUnit();
  FloatUnit(const FloatUnit&) = delete;
  FloatUnit& operator=(const FloatUnit&) = delete;

  /// Arm's maximum of two floats is NaN if either is, and prefers +0 to -0. Elsewhere it is the
  /// second operand in both cases.
#ifdef __aarch64__
  static constexpr bool kMaxPassesNanOn = true;
#else
  static constexpr bool kMaxPassesNanOn = false;
#endif

  /// Whether saw_nan() can tell, for floats of this width.
  static bool sees_nans(std::int64_t width);
  /// Whether a kernel has met a NaN since construction.
  bool saw_nan() const;
#ifdef __wasm__
  static void report_nan();
#endif

 private:
  [[maybe_unused]] std::uint64_t callers_state_ = 0;
  /// Arm keeps its flags apart from its settings.
  [[maybe_unused]] std::uint64_t callers_flags_ = 0;
};

}  // namespace argpeak::system
