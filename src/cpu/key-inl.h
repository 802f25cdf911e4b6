// The keys of core/key.h, a vector at a time.
// Highway includes this once for each target, so it has a toggle in place of a guard.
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
#include "cpu/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

using core::KeyKind;
using core::KeyRule;

template <typename T>
HWY_INLINE Vector<T> lowest_keys() {
  return splat<T>(std::numeric_limits<T>::min());
}

template <typename Lane, KeyKind kKeyKind>
class VectorKey {
 public:
  using T = Lane;
  using V = Vector<T>;
  static constexpr KeyKind kKind = kKeyKind;

  HWY_INLINE explicit VectorKey(const KeyRule& rule)
      : keep_(splat<T>(rule.keep)),
        flip_(splat<T>(rule.flip)),
        bias_(splat<T>(rule.bias)),
        negative_base_(splat<T>(rule.negative_base)),
        ceiling_(splat<T>(rule.ceiling)),
        mirror_(splat<T>(rule.mirror)) {}

  /// Before the cap, which only matters where an index is reported and commutes with Max.
  HWY_INLINE V encode(V bits) const {
    if constexpr (kKind == KeyKind::floating) {
      const V y = hn::Xor(hn::And(bits, keep_), flip_);
      return hn::IfNegativeThenElse(y, hn::Sub(negative_base_, y), hn::Add(y, bias_));
    } else if constexpr (kKind == KeyKind::magnitude) {
      return hn::Xor(magnitude(bits), flip_);
    } else if constexpr (kKind == KeyKind::boolean) {
      const Tag<std::uint8_t> bytes;
      const auto truth = hn::Min(hn::BitCast(bytes, bits), hn::Set(bytes, 1));
      return hn::Xor(hn::BitCast(Tag<T>(), truth), flip_);
    } else {
      return hn::Xor(bits, flip_);
    }
  }

  HWY_INLINE V capped(V key) const {
    if constexpr (kKind == KeyKind::floating) return hn::Min(key, ceiling_);
    return key;
  }

  /// Side 0 is the rule's order and side 1 its opposite.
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

/// Calls `function` with the std::type_identity of the rule's VectorKey.
template <typename Function>
auto with_key(const KeyRule& rule, const Function& function) {
  return core::with_width(rule.width, [&](auto zero) {
    using T = decltype(zero);
    constexpr KeyKind kOther = sizeof(T) == 1 ? KeyKind::boolean : KeyKind::floating;
    switch (rule.kind) {
      case KeyKind::integer:
        return function(std::type_identity<VectorKey<T, KeyKind::integer>>());
      case KeyKind::magnitude:
        return function(std::type_identity<VectorKey<T, KeyKind::magnitude>>());
      default:
        return function(std::type_identity<VectorKey<T, kOther>>());
    }
  });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
