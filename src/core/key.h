// Keys let one integer comparison serve every element type, order and NaN rule. A KeyRule maps an
// element's bits to its key, a signed integer of the same width, and the largest key always wins.
// No float instruction is involved, so a processor that flushes subnormals to zero gives the same
// result. An order says which element is best: max, min, or one of the two "abs orders", absmax and
// absmin, which compare absolute values.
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
  /// Returns the bits of the value to report when the winner is a NaN. If NaNs propagate, that is a
  /// plain NaN. If they are omitted, a NaN can win only when there is no number at all, and the
  /// value is `nothing`.
  std::int64_t value_for_nan() const { return omits_nan ? nothing : plain_nan; }

  KeyKind kind;
  std::int8_t width;
  /// Whether -0 and +0 get the same key. A call that reports indices needs this: the two zeros are
  /// equal, so their positions (ties="first" or "last") must decide between them. If this is false,
  /// -0 counts as less than +0.
  bool zeros_tie;
  bool omits_nan;
  /// A mask that is ANDed with a float's bits. It clears the sign for absmax and absmin, and
  /// otherwise keeps every bit.
  std::int64_t keep;
  /// A mask that is XORed with the element's bits. It reverses the order when the smallest element
  /// is to win. For an unsigned integer it also inverts the top bit, so that a signed comparison
  /// gives the right order.
  std::int64_t flip;
  /// A number that is added to an integer's key, with wraparound. It is 0 except for dates and
  /// durations, which are int64 values whose lowest one means NaT ("not a time"). A shift of 1 or
  /// -1 moves NaT's key to the other end of the range, so that NaT wins or loses as a NaN would.
  std::int64_t shift;
  /// A positive float's key is its bits plus this, so this is also the key of +0.
  std::int64_t bias;
  /// A negative float's key is this minus its bits.
  std::int64_t negative_base;
  /// Float keys are capped at this value. When NaNs propagate, the cap gives every NaN the same
  /// key, whatever its sign and payload, so that the tie rule chooses among NaNs.
  std::int64_t ceiling;
  /// The keys of floats other than NaN lie from `lowest` to `highest`. A NaN's key is below that
  /// range if NaNs are omitted, and above it if they propagate.
  std::int64_t lowest;
  std::int64_t highest;
  /// mirror - key is the same element's key under the opposite order (min instead of max), so
  /// minmax can get both keys from one. `key` must not yet have been capped at `ceiling`.
  std::int64_t mirror;
  /// The bits of the element that loses to every other number, such as -inf for the max of floats.
  std::int64_t worst;
  /// The bits of the positive, quiet NaN with no payload.
  std::int64_t plain_nan;
  /// The bits of the value to report when no element competes, such as when all are masked out.
  std::int64_t nothing;
};

/// Returns the rule for a reduction or a pooling. `with_indices` makes -0 and +0 tie.
const KeyRule& key_rule(DType dtype, Order order, Nan nan, bool with_indices);
/// Returns the rule for top-k and kth. It differs from key_rule() in the value that pads a result
/// when fewer than k floats compete: the order's worst value, such as -inf, rather than NaN. If a
/// caller merges several results with another top-k, such padding loses, whereas a NaN could win.
const KeyRule& ranking_rule(DType dtype, Order order, Nan nan);
/// Returns the rule for the max or min of dates or durations. They are stored as int64, and the
/// lowest int64 means NaT ("not a time"), which the rule treats like a NaN.
const KeyRule& time_rule(Order order, Nan nan);

/// key_of() returns an element's key, and result_of() the value to report if the element wins. They
/// call ScalarKey's encode() and result(), for an element width that is known only at run time.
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

  /// Returns a float's key before it is capped at the rule's `ceiling`. `y` is the float's bits
  /// after the masks `keep` and `flip` have been applied.
  T rotated(T y) const { return y < 0 ? wrapping_sub(negative_base_, y) : wrapping_add(y, bias_); }

  /// Turns a key back into the bits of a value. Keys lose some information: every NaN comes back as
  /// the rule's value_for_nan(), and if -0 and +0 share a key, a zero may come back with either
  /// sign.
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
  /// Only dates and durations have a shift other than 0, and they are 8 bytes wide. Returning a
  /// constant 0 for narrower types lets the compiler remove the addition.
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
