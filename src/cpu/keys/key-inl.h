// Turns a SIMD vector of elements into "keys", which are numbers that are largest for the best
// element. One kernel can thus serve max, min and the other orders. A KeyRule holds the constants
// of the formula (core/key.h). VectorKey makes exact integer keys, and FloatKey is a quicker
// substitute with the same interface.
//
// Highway includes this file once for each instruction set, so it has a toggle in place of an
// include guard.
#if defined(ARGPEAK_CPU_KEY_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_KEY_INL_H
#undef ARGPEAK_CPU_KEY_INL_H
#else
#define ARGPEAK_CPU_KEY_INL_H
#endif

#include <limits>
#include <type_traits>

#include "core/dtype.h"
#include "core/key.h"
#include "cpu/keys/float_shortcut.h"
#include "cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

using core::KeyKind;
using core::KeyRule;

template <typename T>
HWY_INLINE Vector<T> lowest_keys() {
  return splat<T>(std::numeric_limits<T>::min());
}

/// Makes exact integer keys from a vector of elements. The best element gets the largest key.
template <typename Lane, KeyKind kKeyKind>
class VectorKey {
 public:
  using T = Lane;
  using V = Vector<T>;
  static constexpr KeyKind kKind = kKeyKind;
  /// True because every element, even a NaN, gets a key that can be compared and is at least
  /// lowest().
  static constexpr bool kOrdersAll = true;

  static HWY_INLINE V lowest() { return lowest_keys<T>(); }
  static HWY_INLINE V larger(V candidate, V best) { return larger_lanes(candidate, best); }
  static HWY_INLINE void notice_nan(V /*winner*/) {}
  static HWY_INLINE auto greater(V a, V b) { return hn::Gt(a, b); }
  static HWY_INLINE auto equal(V a, V b) { return hn::Eq(a, b); }

  HWY_INLINE explicit VectorKey(const KeyRule& rule)
      : keep_(splat<T>(rule.keep)),
        flip_(splat<T>(rule.flip)),
        bias_(splat<T>(kKind == KeyKind::floating ? rule.bias : rule.shift)),
        negative_base_(splat<T>(rule.negative_base)),
        ceiling_(splat<T>(rule.ceiling)),
        mirror_(splat<T>(rule.mirror)) {}

  /// Gives the keys of the elements `bits`. NaNs with different bits get different keys here. Where
  /// NaNs beat all numbers, capped() lowers their keys to one value, so that they tie and the tie
  /// rule picks the index. A kernel may call capped() once on the maximum of many keys, which gives
  /// the same result as calling it on each.
  HWY_INLINE V encode(V bits) const {
    if constexpr (kKind == KeyKind::floating) {
      return rotated(hn::Xor(hn::And(bits, keep_), flip_));
    } else if constexpr (kKind == KeyKind::magnitude) {
      return hn::Xor(magnitude(bits), flip_);
    } else if constexpr (kKind == KeyKind::boolean) {
      const Tag<std::uint8_t> bytes;
      const auto truth = hn::Min(hn::BitCast(bytes, bits), hn::Set(bytes, 1));
      return hn::Xor(hn::BitCast(Tag<T>(), truth), flip_);
    } else if constexpr (sizeof(T) == 8) {
      return hn::Add(hn::Xor(bits, flip_), bias_);
    } else {
      return hn::Xor(bits, flip_);
    }
  }

  /// The second half of encode() for floats. `y` is a float's bits, with the sign already flipped
  /// for min or cleared for the absolute value. The result is an integer that orders as the floats
  /// do, shifted with wraparound so that all NaNs lie at one end of the range.
  HWY_INLINE V rotated(V y) const {
#if HWY_TARGET == HWY_WASM
    // This is the #else branch's formula without a select. In WebAssembly a select takes three
    // instructions, and testing the sign of a 64-bit lane takes more.
    const V is_negative = hn::VecFromMask(Tag<T>(), hn::Gt(splat<T>(0), y));
    return hn::Add(hn::Add(hn::Xor(y, is_negative), bias_),
                   hn::And(is_negative, hn::Sub(negative_base_, hn::Sub(bias_, splat<T>(1)))));
#else
    return hn::IfNegativeThenElse(y, hn::Sub(negative_base_, y), hn::Add(y, bias_));
#endif
  }

  HWY_INLINE V capped(V key) const {
    if constexpr (kKind == KeyKind::floating) return smaller_lanes(key, ceiling_);
    return key;
  }

  /// Adapts a key to one of the two orders that a kernel can track together. Side 0 is the rule's
  /// own order, and side 1 is the opposite, as for the minimum beside the maximum.
  HWY_INLINE V for_side(std::size_t side, V key) const {
    return side == 0 ? key : hn::Sub(mirror_, key);
  }

 private:
  static HWY_INLINE V magnitude(V bits) {
#if HWY_TARGET == HWY_SCALAR
    return hn::Max(bits, hn::Sub(splat<T>(0), bits));  // Highway's scalar Abs overflows.
#else
    return hn::Abs(bits);
#endif
  }

  V keep_;
  V flip_;
  V bias_;
  V negative_base_;
  V ceiling_;
  V mirror_;
};

template <typename T>
inline constexpr bool kHasFloatKeys =
    HWY_TARGET == HWY_WASM
        ? sizeof(T) == 4
        : (HWY_ARCH_X86_64 || HWY_ARCH_ARM_A64) && HWY_TARGET != HWY_SCALAR && sizeof(T) >= 4;

/// A quicker substitute for VectorKey, which compares the elements as floats. It only changes their
/// sign as the order requires, such as negating them for the minimum. Float comparisons cannot
/// order NaNs or tell -0 from +0, so the caller must check the result and fall back on VectorKey:
/// see cpu/keys/float_shortcut.h. kIsMax leaves out the change of sign, which max does not need.
template <typename Lane, bool kIsMax = false>
class FloatKey {
 public:
  using T = Lane;
  using V = Vector<T>;
  static constexpr KeyKind kKind = KeyKind::floating;
  static constexpr bool kOrdersAll = false;

  static HWY_INLINE V lowest() {
    return bits(hn::Set(Tag<Float>(), -std::numeric_limits<Float>::infinity()));
  }
  /// Gives the larger float in each lane. If either is NaN, the result is `best` on x86 and
  /// WebAssembly, and NaN on Arm.
  static HWY_INLINE V larger(V candidate, V best) {
#if HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_SCALAR
    // On Arm, Highway's Max drops a NaN without raising the invalid flag. These instructions return
    // the NaN instead, so that notice_nan() can find it.
    if constexpr (sizeof(T) == 4) {
      return bits(Vector<Float>(vmaxq_f32(floats(candidate).raw, floats(best).raw)));
    } else {
      return bits(Vector<Float>(vmaxq_f64(floats(candidate).raw, floats(best).raw)));
    }
#else
    return bits(hn::Max(floats(candidate), floats(best)));
#endif
  }

  /// A kernel must call this on its final maxima. Callers detect NaNs by the processor's
  /// invalid-operation flag. On x86, larger() raises that flag itself. On Arm it only passes the
  /// NaN on, so this function runs a dummy comparison, which does raise the flag.
  static HWY_INLINE void notice_nan([[maybe_unused]] V winner) {
#if HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_SCALAR
    decltype(winner.raw) unused;
    if constexpr (sizeof(T) == 4) {
      asm volatile("fcmge %0.4s, %1.4s, #0.0" : "=w"(unused) : "w"(winner.raw));
    } else {
      asm volatile("fcmge %0.2d, %1.2d, #0.0" : "=w"(unused) : "w"(winner.raw));
    }
#endif
  }

  static HWY_INLINE auto greater(V a, V b) { return mask(hn::Gt(floats(a), floats(b))); }
  static HWY_INLINE auto equal(V a, V b) { return mask(hn::Eq(floats(a), floats(b))); }

  HWY_INLINE explicit FloatKey(const KeyRule& rule)
      : keep_(splat<T>(rule.keep)), flip_(splat<T>(rule.flip)) {}

#if HWY_TARGET == HWY_WASM
  HWY_INLINE ~FloatKey() {
    if (!hn::AllFalse(Tag<T>(), hn::MaskFromVec(nans_))) FloatUnit::report_nan();
  }
#endif

  HWY_INLINE V encode(V element) const {
    return watched(kIsMax ? element : hn::Xor(hn::And(element, keep_), flip_));
  }

  /// Returns `element` unchanged. WebAssembly has no invalid-operation flag by which callers could
  /// detect a NaN, so there this function also records NaNs in nans_, and the destructor reports
  /// them.
  HWY_INLINE V watched(V element) const {
#if HWY_TARGET == HWY_WASM
    nans_ =
        hn::Or(nans_, hn::VecFromMask(Tag<T>(), mask(hn::Ne(floats(element), floats(element)))));
#endif
    return element;
  }
  HWY_INLINE V capped(V key) const { return key; }
  HWY_INLINE V for_side(std::size_t side, V key) const {
    return side == 0 ? key : hn::Xor(key, lowest_keys<T>());
  }

 private:
  using Float = std::conditional_t<sizeof(T) == 4, float, double>;

  static HWY_INLINE Vector<Float> floats(V v) { return hn::BitCast(Tag<Float>(), v); }
  static HWY_INLINE V bits(Vector<Float> v) { return hn::BitCast(Tag<T>(), v); }
  static HWY_INLINE auto mask(hn::Mask<Tag<Float>> m) { return hn::RebindMask(Tag<T>(), m); }

  V keep_;
  V flip_;
#if HWY_TARGET == HWY_WASM
  mutable V nans_ = splat<T>(0);
#endif
};

/// Calls `function` with the std::type_identity of the rule's VectorKey or FloatKey.
template <typename Function>
auto with_key(const KeyRule& rule, bool as_floats, const Function& function) {
  return core::with_width(rule.width, [&](auto zero) {
    using T = decltype(zero);
    // The max of float32 is the commonest call, and it needs no change of sign, on which encode()
    // would spend a third of the kernel's work. So it gets FloatKey<T, true>, which skips that
    // step. AVX-512 has no such special kernel, because there the step is a single instruction.
    if constexpr (HWY_TARGET != HWY_AVX3 && kHasFloatKeys<T> && sizeof(T) == 4) {
      if (as_floats && rule.flip == 0 && rule.keep == -1)
        return function(std::type_identity<FloatKey<T, true>>());
    }
    if constexpr (kHasFloatKeys<T>) {
      if (as_floats) return function(std::type_identity<FloatKey<T>>());
    }
    if constexpr (sizeof(T) == 1) {
      if (rule.kind == KeyKind::boolean)
        return function(std::type_identity<VectorKey<T, KeyKind::boolean>>());
    }
    switch (rule.kind) {
      case KeyKind::integer:
        return function(std::type_identity<VectorKey<T, KeyKind::integer>>());
      case KeyKind::magnitude:
        return function(std::type_identity<VectorKey<T, KeyKind::magnitude>>());
      default:
        return function(std::type_identity<VectorKey<T, KeyKind::floating>>());
    }
  });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
