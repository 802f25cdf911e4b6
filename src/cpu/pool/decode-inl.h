// Turns winning keys back into values, and notes what the keys cannot tell.
// Highway includes this once for each target, so it has a toggle in place of a guard.
#if defined(ARGPEAK_CPU_POOL_DECODE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_POOL_DECODE_INL_H
#undef ARGPEAK_CPU_POOL_DECODE_INL_H
#else
#define ARGPEAK_CPU_POOL_DECODE_INL_H
#endif

#include "cpu/key-inl.h"
#include "cpu/pool/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename Key>
class Decoder {
 public:
  using T = typename Key::T;
  using V = Vector<T>;
  static constexpr bool kIsRotated = Key::kKind == KeyKind::floating && Key::kOrdersAll;

  HWY_INLINE explicit Decoder(const KeyRule& rule)
      : flip_(splat<T>(rule.flip)),
        bias_(splat<T>(rule.bias)),
        negative_base_(splat<T>(rule.negative_base)),
        lowest_number_(splat<T>(rule.lowest)),
        highest_number_(splat<T>(rule.highest)),
        tied_zero_(splat<T>(rule.zeros_tie   ? rule.bias
                            : rule.omits_nan ? rule.lowest - 1
                                             : rule.ceiling)),
        plain_nan_(splat<T>(rule.plain_nan)),
        least_(splat<T>(std::numeric_limits<T>::max())),
        most_(lowest_keys<T>()) {}

  HWY_INLINE void note(V key) {
    least_ = smaller_lanes(least_, key);
    if constexpr (kIsRotated) most_ = larger_lanes(most_, key);
    // As integers, -0 is the least float, and -inf the greatest once signs are flipped.
    if constexpr (!Key::kOrdersAll) most_ = larger_lanes(most_, hn::Xor(key, lowest_keys<T>()));
  }

  HWY_INLINE V decode(V key) const {
    if constexpr (kIsRotated) {
      const V positive = hn::Sub(key, bias_);
      const V y = hn::IfNegativeThenElse(positive, hn::Sub(negative_base_, key), positive);
      const V number = hn::IfThenZeroElse(hn::Eq(key, tied_zero_), hn::Xor(y, flip_));
      return hn::IfThenElse(hn::Or(is_omitted(key), hn::Gt(key, highest_number_)), plain_nan_,
                            number);
    }
    return hn::Xor(key, flip_);
  }

  HWY_INLINE auto is_omitted(V key) const { return hn::Lt(key, lowest_number_); }
  HWY_INLINE V plain_nan() const { return plain_nan_; }

  /// Among the keys noted.
  HWY_INLINE Surprises surprises() const {
    const Tag<T> d;
    const bool has_least_integer = !hn::AllFalse(d, hn::Eq(least_, lowest_keys<T>()));
    if constexpr (kIsRotated) {
      return {.nan = !hn::AllFalse(d, hn::Or(is_omitted(least_), hn::Gt(most_, highest_number_))),
              .lowest = has_least_integer};
    }
    if constexpr (Key::kOrdersAll) return {.lowest = has_least_integer};
    const V infinity = hn::Xor(Key::lowest(), lowest_keys<T>());
    return {.negative_zero = has_least_integer,
            .lowest = !hn::AllFalse(d, hn::Eq(most_, infinity))};
  }

 private:
  V flip_;
  V bias_;
  V negative_base_;
  V lowest_number_;
  V highest_number_;
  /// Some NaN's key, unless zeros tie.
  V tied_zero_;
  V plain_nan_;
  V least_;
  V most_;
};

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
