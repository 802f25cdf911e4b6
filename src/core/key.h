// Keys let one integer comparison serve every element type, order and NaN rule. A KeyRule maps an
// element's bits to its key, a signed integer of the same width, and the largest key always wins.
// No float instruction is involved, so a processor that flushes subnormals to zero gives the same
// result.
//
// A float's key takes two steps. First its sign and magnitude become a two's complement integer.
// That sorts the numbers, with the negative NaNs below -inf and the positive NaNs above +inf. Then
// a bias is added, with wraparound, which brings both groups of NaNs to one end of the range: the
// top if NaNs propagate, so that they win, or the bottom if they are omitted, so that they lose.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "argpeak/dtype.h"
#include "argpeak/rules.h"

namespace argpeak::core {

constexpr bool is_abs(Order order) { return order == Order::absmax || order == Order::absmin; }

/// The type of the values that a call returns for an input of `dtype`.
constexpr DType value_dtype(DType dtype, Order order) {
  return is_abs(order) ? magnitude_of(dtype) : dtype;
}

/// Which formula gives the key. Kernels are compiled once for each kind and element width, and take
/// the formula's constants as arguments.
enum class KeyKind : std::uint8_t {
  integer,    // (bits ^ flip) + shift
  magnitude,  // |bits| ^ flip, for signed integers
  boolean,    // (bits != 0) ^ flip
  floating,   // y = (bits & keep) ^ flip; y < 0 ? negative_base - y : y + bias
};

/// The constants of the formulas in KeyKind, and some special keys and values. Each is
/// sign-extended from the element's width to 64 bits.
struct KeyRule {
  /// The value to report when the winning key is a NaN's: either a NaN has propagated, or all the
  /// elements were NaNs and have been omitted.
  std::int64_t value_for_nan() const { return omits_nan ? nothing : plain_nan; }

  KeyKind kind;
  std::int8_t width;
  /// Whether -0 and +0 share a key. They must wherever an index is reported, so that the tie rule
  /// chooses between them. Otherwise -0 is below +0.
  bool zeros_tie;
  bool omits_nan;
  /// The bits of a float that count. The abs orders leave out the sign.
  std::int64_t keep;
  /// The bits to invert, which reverses the order for min and lets unsigned integers compare as
  /// signed.
  std::int64_t flip;
  /// This is 0 except for times. There it can wrap NaT ("not a time", the lowest int64) round to
  /// the other end of the keys, so that NaT wins or loses as a NaN would.
  std::int64_t shift;
  /// The key of a float +0, and what is added to the bits of any other positive float.
  std::int64_t bias;
  /// A negative float's key is this minus its bits.
  std::int64_t negative_base;
  /// No key is higher than this. The cap gives all propagated NaNs one key, so that they tie.
  std::int64_t ceiling;
  /// The keys of numbers lie in [lowest, highest]. Omitted NaNs are below, propagated ones above.
  std::int64_t lowest;
  std::int64_t highest;
  /// Subtracting an uncapped key from this gives the element's key under the opposite order.
  std::int64_t mirror;
  /// The bits of the element that loses to every other number, such as -inf for the max of floats.
  std::int64_t worst;
  /// The bits of the positive, quiet NaN with no payload.
  std::int64_t plain_nan;
  /// The bits of the value to report for a set in which no element competes.
  std::int64_t nothing;
};

/// Returns the rule for a reduction or a pooling. `with_indices` makes -0 and +0 tie.
const KeyRule& key_rule(DType dtype, Order order, Nan nan, bool with_indices);
/// Returns the rule for top-k and kth. Where too few elements compete, their results are padded
/// with the worst value, such as -inf, rather than NaN. The padding then loses again if results are
/// merged.
const KeyRule& ranking_rule(DType dtype, Order order, Nan nan);
/// Returns the rule for the max or min of times. They are int64, whose lowest value (NaT) acts as
/// NaN.
const KeyRule& time_rule(Order order, Nan nan);

/// These do what ScalarKey's encode() and result() do, for a width that is known only at run time.
/// `bits` is the element, sign-extended to 64 bits.
std::int64_t key_of(const KeyRule& rule, std::int64_t bits);
std::int64_t result_of(const KeyRule& rule, std::int64_t bits);

template <typename T>
constexpr T wrapping_add(T a, T b) {
  using U = std::make_unsigned_t<T>;
  return static_cast<T>(static_cast<U>(a) + static_cast<U>(b));
}

template <typename T>
constexpr T wrapping_sub(T a, T b) {
  using U = std::make_unsigned_t<T>;
  return static_cast<T>(static_cast<U>(a) - static_cast<U>(b));
}

/// A KeyRule applied to one element at a time. T is the signed integer of the key's width.
template <typename T>
class ScalarKey {
 public:
  explicit ScalarKey(const KeyRule& rule)
      : keep_(static_cast<T>(rule.keep)),
        flip_(static_cast<T>(rule.flip)),
        shift_(static_cast<T>(rule.shift)),
        bias_(static_cast<T>(rule.bias)),
        negative_base_(static_cast<T>(rule.negative_base)),
        ceiling_(static_cast<T>(rule.ceiling)),
        lowest_(static_cast<T>(rule.lowest)),
        highest_(static_cast<T>(rule.highest)),
        for_nan_(static_cast<T>(rule.value_for_nan())) {}

  /// Returns the key of an element.
  T encode(KeyKind kind, T bits) const {
    if (kind == KeyKind::floating) {
      return std::min(rotated(static_cast<T>((bits & keep_) ^ flip_)), ceiling_);
    }
    if (kind == KeyKind::magnitude && bits < 0) bits = wrapping_sub(T{0}, bits);
    if (kind == KeyKind::boolean) bits = static_cast<T>(bits != 0);
    return wrapping_add(static_cast<T>(bits ^ flip_), shift());
  }

  /// Returns a float's key before the cap. `y` is its bits after `keep` and `flip` have been
  /// applied.
  T rotated(T y) const { return y < 0 ? wrapping_sub(negative_base_, y) : wrapping_add(y, bias_); }

  /// Returns the value that a key stands for. A key does not hold everything: any NaN comes back as
  /// the rule's value_for_nan(), and where the zeros tie, a zero may come back with either sign.
  T decode(KeyKind kind, T key) const {
    if (kind != KeyKind::floating) return static_cast<T>(wrapping_sub(key, shift()) ^ flip_);
    const T positive = wrapping_sub(key, bias_);
    const T y = positive < 0 ? wrapping_sub(negative_base_, key) : positive;
    return is_nan(key) ? for_nan_ : static_cast<T>(y ^ flip_);
  }

  bool is_omitted(T key) const { return key < lowest_; }
  bool is_nan(T key) const { return (key < lowest_) | (key > highest_); }
  bool is_zero(T key) const { return key == bias_; }

  /// Returns the value to report beside the index of a winning element. A float keeps its exact
  /// bits, including a NaN's payload, except that the abs orders clear the sign. An omitted NaN
  /// gives the rule's `nothing`.
  T result(KeyKind kind, T bits) const {
    const T key = encode(kind, bits);
    if (kind != KeyKind::floating) return decode(kind, key);
    return is_omitted(key) ? for_nan_ : static_cast<T>(bits & keep_);
  }

 private:
  /// Only times have a shift, and they are 8 bytes wide, so narrower types compile without it.
  T shift() const { return sizeof(T) == 8 ? shift_ : 0; }

  T keep_;
  T flip_;
  T shift_;
  T bias_;
  T negative_base_;
  T ceiling_;
  T lowest_;
  T highest_;
  T for_nan_;
};

}  // namespace argpeak::core
