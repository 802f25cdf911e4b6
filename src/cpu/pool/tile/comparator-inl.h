// The ways in which the pooling kernels compare vectors of elements. Every comparator has the same
// functions. hold() turns elements into the form that it works with, which is also what scratch
// memory holds between passes. value() turns a winner back into an element, and padding() is a form
// that beats nothing. With kHoldsKeys the held form can be compared directly, and otherwise
// key_of() gives its key.
//
// Highway includes this once for each target, so it has a toggle in place of a guard.
#if defined(ARGPEAK_CPU_POOL_TILE_COMPARATOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_POOL_TILE_COMPARATOR_INL_H
#undef ARGPEAK_CPU_POOL_TILE_COMPARATOR_INL_H
#else
#define ARGPEAK_CPU_POOL_TILE_COMPARATOR_INL_H
#endif

#include "cpu/keys/key-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// For integers, which are held as their keys. Encoding a key again gives the integer back.
template <typename Lane>
struct IntegerComparator : VectorKey<Lane, KeyKind::integer> {
  using V = Vector<Lane>;
  static constexpr bool kHoldsKeys = true;

  HWY_INLINE explicit IntegerComparator(const KeyRule& rule)
      : VectorKey<Lane, KeyKind::integer>(rule) {}
  HWY_INLINE V hold(V bits) const { return this->encode(bits); }
  HWY_INLINE V padding() const { return this->lowest(); }
  HWY_INLINE V value(V held) const { return this->encode(held); }
};

/// For floats that are compared with float instructions. That is quick, but wrong for NaNs, so the
/// caller must ask the FloatUnit afterwards whether it saw one.
template <typename Lane>
struct FloatComparator : FloatKey<Lane> {
  using V = Vector<Lane>;
  static constexpr bool kHoldsKeys = true;

  HWY_INLINE explicit FloatComparator(const KeyRule& rule)
      : FloatKey<Lane>(rule), flip(splat<Lane>(rule.flip)) {}
  HWY_INLINE V hold(V bits) const { return this->watched(hn::Xor(bits, flip)); }
  HWY_INLINE V padding() const { return this->lowest(); }
  /// The comparison with the padding raises the processor's flag for a NaN that is alone in its
  /// window, and so has not been compared with anything yet.
  HWY_INLINE V value(V held) const {
    this->notice_nan(held);
    return hn::Xor(FloatUnit::kMaxPassesNanOn ? held : this->larger(held, padding()), flip);
  }

  V flip;
};

/// For floats when no indices are wanted. They are held as their keys, from which the values can be
/// recovered.
template <typename Lane>
struct RotatedComparator : VectorKey<Lane, KeyKind::floating> {
  using V = Vector<Lane>;
  static constexpr bool kHoldsKeys = true;

  HWY_INLINE explicit RotatedComparator(const KeyRule& rule)
      : VectorKey<Lane, KeyKind::floating>(rule),
        flip(splat<Lane>(rule.flip < 0 ? -1 : 0)),
        bias(splat<Lane>(rule.bias)),
        least_number(splat<Lane>(rule.lowest)),
        greatest_number(splat<Lane>(rule.highest)),
        plain_nan(splat<Lane>(rule.plain_nan)) {}
  HWY_INLINE V hold(V bits) const { return hn::Add(hn::Xor(ordered(bits), flip), bias); }
  HWY_INLINE V padding() const { return this->lowest(); }
  HWY_INLINE V value(V held) const {
    const auto is_nan = hn::Or(hn::Gt(least_number, held), hn::Gt(held, greatest_number));
    return hn::IfThenElse(is_nan, plain_nan, ordered(hn::Xor(hn::Sub(held, bias), flip)));
  }

  /// Inverts the magnitude bits of a negative float, so that floats sort as signed integers.
  /// Applying it twice gives the float back.
  static HWY_INLINE V ordered(V bits) {
    return hn::Xor(bits, hn::AndNot(lowest_keys<Lane>(), hn::BroadcastSignBit(bits)));
  }

  V flip;
  V bias;
  V least_number;
  V greatest_number;
  V plain_nan;
};

/// For floats whose exact bits must be returned. A key would lose a zero's sign and a NaN's
/// payload, so the elements themselves are held, and their keys are worked out for each comparison.
template <typename Lane>
struct ElementComparator : VectorKey<Lane, KeyKind::floating> {
  using V = Vector<Lane>;
  static constexpr bool kHoldsKeys = false;

  HWY_INLINE explicit ElementComparator(const KeyRule& rule)
      : VectorKey<Lane, KeyKind::floating>(rule),
        flip(splat<Lane>(rule.flip)),
        worst(splat<Lane>(rule.omits_nan ? rule.plain_nan : rule.worst)) {}
  HWY_INLINE V hold(V bits) const { return bits; }
  HWY_INLINE V key_of(V held) const { return this->capped(this->rotated(hn::Xor(held, flip))); }
  HWY_INLINE V padding() const { return worst; }
  HWY_INLINE V value(V held) const { return held; }

  V flip;
  V worst;
};

/// The best element so far in each lane, where each lane is one window. With kPositions, it also
/// keeps where that element lies.
template <typename Comparator, bool kPositions>
struct Leader {
  using V = typename Comparator::V;

  HWY_INLINE void start(const Comparator& comparator, V first, V at) {
    held = first;
    if constexpr (!Comparator::kHoldsKeys) key = comparator.key_of(first);
    if constexpr (kPositions) position = at;
  }

  /// Lets a candidate, whose position is `at`, replace the leader if it is better. Of equal
  /// elements, the one that was offered first stays.
  HWY_INLINE void offer(const Comparator& comparator, V candidate, V at) {
    if constexpr (kPositions && !Comparator::kOrdersAll && FloatUnit::kMaxPassesNanOn) {
      // Arm's maximum instruction would replace an earlier -0 by a later +0, so this selects
      // instead. The comparison still raises the flag for any NaN.
      const auto wins = Comparator::greater(candidate, held);
      position = hn::IfThenElse(wins, at, position);
      held = hn::IfThenElse(wins, candidate, held);
    } else if constexpr (Comparator::kHoldsKeys) {
      if constexpr (kPositions)
        position = hn::IfThenElse(Comparator::greater(candidate, held), at, position);
      held = Comparator::larger(candidate, held);
    } else {
      const V candidate_key = comparator.key_of(candidate);
      const auto wins = Comparator::greater(candidate_key, key);
      if constexpr (kPositions) position = hn::IfThenElse(wins, at, position);
      held = hn::IfThenElse(wins, candidate, held);
      key = Comparator::larger(candidate_key, key);
    }
  }

  V held;
  V key;
  V position;
};

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
