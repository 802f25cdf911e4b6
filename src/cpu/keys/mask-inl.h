// Applies the `where` mask to a SIMD vector of elements. Each element that the mask hides is
// replaced by the "masked value", such as -inf for max, which beats no other element (mask.h).
// Highway includes this file once for each instruction set, so it has a toggle in place of an
// include guard.
#if defined(ARGPEAK_CPU_MASK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_MASK_INL_H
#undef ARGPEAK_CPU_MASK_INL_H
#else
#define ARGPEAK_CPU_MASK_INL_H
#endif

#include "cpu/keys/mask.h"
#include "cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename T>
class VectorBlender {
 public:
  HWY_INLINE VectorBlender(std::int64_t masked_value, bool hides)
      : masked_value_(splat<T>(masked_value)),
        is_zero_hidden_(hn::FirstN(Tag<T>(), hides ? 0 : kLanes<T>)) {}
  HWY_INLINE explicit VectorBlender(const Blender& blender)
      : VectorBlender(blender.masked_value, blender.mask.hides) {}

  /// Replaces the hidden elements of `bits` with the masked value. `truths` points to the mask,
  /// which has one byte for each lane.
  HWY_INLINE Vector<T> blend(Vector<T> bits, const std::byte* truths) const {
    return hn::IfThenElse(hn::Xor(are_zero(truths), is_zero_hidden_), bits, masked_value_);
  }

  HWY_INLINE Vector<T> masked_value() const { return masked_value_; }

 private:
  static HWY_INLINE hn::Mask<Tag<T>> are_zero(const std::byte* address) {
    const hn::Rebind<std::int8_t, Tag<T>> narrow;
    const auto bytes = load_as(narrow, address);
#if HWY_TARGET == HWY_AVX3
    return {static_cast<decltype(is_zero_hidden_.raw)>(hn::Eq(bytes, hn::Zero(narrow)).raw)};
#else
    if constexpr (sizeof(T) == 1) {
      return hn::Eq(bytes, splat<T>(0));
    } else if constexpr (sizeof(T) == 8) {
      const hn::Rebind<std::int32_t, Tag<T>> half;
      return hn::Eq(hn::PromoteTo(Tag<T>(), hn::PromoteTo(half, bytes)), splat<T>(0));
    } else {
      return hn::Eq(hn::PromoteTo(Tag<T>(), bytes), splat<T>(0));
    }
#endif
  }

  Vector<T> masked_value_;
  hn::Mask<Tag<T>> is_zero_hidden_;
};

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
