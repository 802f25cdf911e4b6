// The comparators, which are the ways in which the pooling kernels compare SIMD vectors of
// elements. A lane is one element of a SIMD vector. A key is an integer made from an element so
// that the better element has the larger key (core/key.h).
//
// Every comparator has the same functions. hold() converts elements to the held form, which is what
// the kernel keeps in registers, and in scratch memory between passes. value() converts a held form
// back to an element. padding() is a held form that beats no element. If kHoldsKeys is true, held
// forms can be compared directly. Otherwise key_of() must first convert them to keys.
//
// The Highway SIMD library includes this file once for each instruction set. An ordinary include
// guard would hide every copy but the first, so the macro below is toggled on each inclusion.
#if defined(ARGPEAK_CPU_POOL_TILE_COMPARATOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_POOL_TILE_COMPARATOR_INL_H
#undef ARGPEAK_CPU_POOL_TILE_COMPARATOR_INL_H
#else
#define ARGPEAK_CPU_POOL_TILE_COMPARATOR_INL_H
#endif

#include "cpu/keys/key-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// The comparator for integers, which are held as their keys. Making an integer's key only inverts
/// some of its bits, so value() recovers the integer by calling encode() a second time.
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

/// The comparator that uses float instructions. For min pooling, `flip` inverts each sign, so that
/// the largest held form always wins. This is quick, but wrong for NaNs. Comparing a NaN raises a
/// processor flag, so the caller must check FloatUnit::saw_nan() afterwards.
template <typename Lane>
struct FloatComparator : FloatKey<Lane> {
  using V = Vector<Lane>;
  static constexpr bool kHoldsKeys = true;

  HWY_INLINE explicit FloatComparator(const KeyRule& rule)
      : FloatKey<Lane>(rule), flip(splat<Lane>(rule.flip)) {}
  HWY_INLINE V hold(V bits) const { return this->watched(hn::Xor(bits, flip)); }
  HWY_INLINE V padding() const { return this->lowest(); }
  /// A NaN is noticed only when it is compared, and the element of a window that has no others has
  /// never been compared. So this makes one more comparison, with padding() or in notice_nan(),
  /// which raises the processor's flag if `held` is a NaN.
  HWY_INLINE V value(V held) const {
    this->notice_nan(held);
    return hn::Xor(FloatUnit::kMaxPassesNanOn ? held : this->larger(held, padding()), flip);
  }

  V flip;
};

/// The exact comparator for floats when -0 and +0 need not tie, which implies that no indices are
/// wanted. The floats are held as their keys, and value() converts a key back. Any NaN comes back
/// as the standard quiet NaN.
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

/// The comparator for floats whose exact bits must be returned, while -0 and +0 tie. Their keys
/// would lose a zero's sign and a NaN's payload. So the elements themselves are held, and a key is
/// worked out for each comparison.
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

/// The best element so far in each lane, where each lane works on one window. With kPositions, it
/// also keeps that element's position, a number from which the caller works out its index.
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
      // Arm's maximum instruction would replace an earlier -0 by a later +0, although the two tie
      // and the position stays that of the -0. So this branch compares and selects instead. The
      // comparison still raises the processor's flag for any NaN.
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
