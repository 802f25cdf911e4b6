// Implements FloatUnit (see float_unit.h) for x86-64, WebAssembly and 64-bit Arm, with a fallback
// for other processors. A FloatUnit sets the thread's floating-point settings to known values while
// it lives. It also tells whether a NaN has been compared meanwhile, by reading the processor's
// "invalid operation" flag.
#include "system/float_unit.h"

#ifdef __x86_64__
#include <xmmintrin.h>

#include <limits>
#endif

namespace argpeak::system {

#ifdef __x86_64__

namespace {

/// MXCSR is x86's register of floating-point settings and flags. This is the value that kernels
/// need it to have: no exception traps, subnormals are not flushed to zero, and all flags are
/// clear.
constexpr unsigned kPlainState = _MM_MASK_MASK;
constexpr unsigned kIgnoredBits = _MM_EXCEPT_MASK & ~_MM_EXCEPT_INVALID;

/// Tests whether comparing a NaN really raises the "invalid operation" flag. Under emulators such
/// as Valgrind it does not.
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

// Writing MXCSR is slow, so it is written only if the caller's value differs from kPlainState,
// which is rare. Flags other than "invalid operation" do not count as a difference.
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

#elif defined(__aarch64__)

namespace {

/// The bit for "invalid operation" in FPSR, Arm's register of floating-point flags.
constexpr std::uint64_t kInvalid = 1;

std::uint64_t flags() {
  std::uint64_t fpsr = 0;
  asm volatile("mrs %0, fpsr" : "=r"(fpsr));
  return fpsr;
}

/// Tests whether comparing a NaN really raises the "invalid operation" flag. Under an emulator it
/// may not.
bool reports_nan() {
  const FloatUnit unit;
  float unused = 0;
  asm volatile("fcmge %s0, %s1, #0.0" : "=w"(unused) : "w"(__builtin_nanf("")));
  return unit.saw_nan();
}

}  // namespace

bool FloatUnit::sees_nans(std::int64_t width) {
  static const bool is_usable = reports_nan();
  return is_usable && width >= 4;
}

// FPCR is Arm's register of floating-point settings, and kernels need it to be 0: exceptions do not
// trap, subnormals are not flushed to zero, NaNs keep their payloads, and rounding is to the
// nearest. Writing FPCR or FPSR is slow, so each is written only if its value must change.
FloatUnit::FloatUnit() : callers_flags_(flags()) {
  asm volatile("mrs %0, fpcr" : "=r"(callers_state_));
  if (callers_state_ != 0) asm volatile("msr fpcr, xzr");
  if ((callers_flags_ & kInvalid) != 0) asm volatile("msr fpsr, xzr");
}

FloatUnit::~FloatUnit() {
  if (callers_state_ != 0) asm volatile("msr fpcr, %0" : : "r"(callers_state_));
  if (flags() != callers_flags_) asm volatile("msr fpsr, %0" : : "r"(callers_flags_));
}

bool FloatUnit::saw_nan() const { return (flags() & kInvalid) != 0; }

#else

bool FloatUnit::sees_nans(std::int64_t /*width*/) { return false; }
bool FloatUnit::saw_nan() const { return true; }
FloatUnit::FloatUnit() = default;
FloatUnit::~FloatUnit() = default;

#endif

}  // namespace argpeak::system
