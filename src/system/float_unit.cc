#include "system/float_unit.h"

#ifdef __x86_64__
#include <xmmintrin.h>

#include <limits>
#endif

namespace argpeak::system {

#ifdef __x86_64__

namespace {

/// MXCSR with every trap masked and no flushing.
constexpr unsigned kPlainState = _MM_MASK_MASK;
constexpr unsigned kIgnoredBits = _MM_EXCEPT_MASK & ~_MM_EXCEPT_INVALID;

/// Emulators such as Valgrind keep no flags.
bool reports_nan() {
  const FloatUnit unit;
  const volatile float nan = std::numeric_limits<float>::quiet_NaN();
  [[maybe_unused]] const volatile __m128 larger = _mm_max_ps(_mm_set1_ps(nan), _mm_setzero_ps());
  return unit.saw_nan();
}

}  // namespace

bool FloatUnit::sees_nans(std::int64_t width) {
  static const bool is_usable = reports_nan();
  return is_usable && width >= 4;
}

// Writing the register is slow, and seldom needed.
FloatUnit::FloatUnit() : callers_state_(_mm_getcsr()) {
  if ((callers_state_ & ~kIgnoredBits) != kPlainState) _mm_setcsr(kPlainState);
}

FloatUnit::~FloatUnit() {
  if (_mm_getcsr() != callers_state_) _mm_setcsr(callers_state_);
}

bool FloatUnit::saw_nan() const { return (_mm_getcsr() & _MM_EXCEPT_INVALID) != 0; }

#elif defined(__wasm__)

namespace {
bool has_met_nan = false;
}  // namespace

bool FloatUnit::sees_nans(std::int64_t width) { return width == 4; }
FloatUnit::FloatUnit() { has_met_nan = false; }
FloatUnit::~FloatUnit() = default;
bool FloatUnit::saw_nan() const { return has_met_nan; }
void FloatUnit::report_nan() { has_met_nan = true; }

#else

bool FloatUnit::sees_nans(std::int64_t /*width*/) { return false; }
bool FloatUnit::saw_nan() const { return true; }

#ifdef __aarch64__
/// FPCR is 0 with no trap, no flushing and rounding to the nearest.
FloatUnit::FloatUnit() {
  asm volatile("mrs %0, fpcr" : "=r"(callers_state_));
  if (callers_state_ != 0) asm volatile("msr fpcr, xzr");
}

FloatUnit::~FloatUnit() {
  if (callers_state_ != 0) asm volatile("msr fpcr, %0" : : "r"(callers_state_));
}
#else
FloatUnit::FloatUnit() = default;
FloatUnit::~FloatUnit() = default;
#endif

#endif

}  // namespace argpeak::system
