#include "cpu/float_unit.h"

#ifdef __x86_64__
#include <xmmintrin.h>

#include <limits>
#endif

namespace argpeak::cpu {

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

bool has_float_keys(Target target, const core::KeyRule& rule) {
  static const bool is_usable = reports_nan();
  return is_usable && target != Target::fallback && rule.kind == core::KeyKind::floating &&
         rule.width >= 4;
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

bool has_float_keys(Target /*target*/, const core::KeyRule& rule) {
  return rule.kind == core::KeyKind::floating && rule.width == 4;
}
FloatUnit::FloatUnit() { has_met_nan = false; }
FloatUnit::~FloatUnit() = default;
bool FloatUnit::saw_nan() const { return has_met_nan; }
void FloatUnit::report_nan() { has_met_nan = true; }

#else

bool has_float_keys(Target /*target*/, const core::KeyRule& /*rule*/) { return false; }
FloatUnit::FloatUnit() = default;
FloatUnit::~FloatUnit() = default;
bool FloatUnit::saw_nan() const { return true; }

#endif

}  // namespace argpeak::cpu
