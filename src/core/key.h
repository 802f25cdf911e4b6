// Keys: each type, order and NaN rule maps an element's bits to a signed integer of the same width,
// and the largest key wins. No float instruction is involved, so flush-to-zero cannot matter.
//
// A float's sign and magnitude become two's complement, which puts the negative NaNs below -inf
// and the positive ones above +inf. Adding a bias, with wraparound, then rotates both groups to one
// end of the range: the top to propagate them, the bottom to omit them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "argpeak/dtype.h"
#include "argpeak/rules.h"

namespace argpeak::core {

constexpr bool is_abs(Order order) { return order == Order::absmax || order == Order::absmin; }

constexpr DType value_dtype(DType dtype, Order order) {
  return is_abs(order) ? magnitude_of(dtype) : dtype;
}

/// The formula for the key. Kernels are compiled for each kind and width; all else is data.
enum class KeyKind : std::uint8_t {
  integer,    // (bits ^ flip) + shift
  magnitude,  // |bits| ^ flip, for signed integers
  boolean,    // (bits != 0) ^ flip
  floating,   // y = (bits & keep) ^ flip; y < 0 ? negative_base - y : y + bias
};

/// The constants of a key, sign-extended from its width.
struct KeyRule {
  /// The value of a set that a NaN has won, or that has only omitted ones.
  std::int64_t value_for_nan() const { return omits_nan ? nothing : plain_nan; }

  KeyKind kind;
  std::int8_t width;
  /// -0 and +0 share a key, as they must wherever an index is reported.
  bool zeros_tie;
  bool omits_nan;
  std::int64_t keep;
  std::int64_t flip;
  /// Only for times, where it takes NaT round to the other end.
  std::int64_t shift;
  std::int64_t bias;
  std::int64_t negative_base;
  /// Keys are capped here, which makes all propagated NaNs equal.
  std::int64_t ceiling;
  /// The keys of numbers lie in [lowest, highest]. Omitted NaNs are below, propagated ones above.
  std::int64_t lowest;
  std::int64_t highest;
  /// mirror - key, before the cap, is the key under the opposite order.
  std::int64_t mirror;
  /// The element that loses to every other number: -inf for the max of floats.
  std::int64_t worst;
  /// The positive, quiet NaN with no payload.
  std::int64_t plain_nan;
  /// The value of a set in which nothing competes.
  std::int64_t nothing;
};

const KeyRule& key_rule(DType dtype, Order order, Nan nan, bool with_indices);
/// For top-k. A place that is left over holds the worst result, so it loses again in a merge.
const KeyRule& ranking_rule(DType dtype, Order order, Nan nan);
/// For max and min of int64 whose lowest value, NaT, is their NaN.
const KeyRule& time_rule(Order order, Nan nan);

/// ScalarKey's encode() and result(), for sign-extended bits of any width.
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

  T encode(KeyKind kind, T bits) const {
    if (kind == KeyKind::floating) {
      return std::min(rotated(static_cast<T>((bits & keep_) ^ flip_)), ceiling_);
    }
    if (kind == KeyKind::magnitude && bits < 0) bits = wrapping_sub(T{0}, bits);
    if (kind == KeyKind::boolean) bits = static_cast<T>(bits != 0);
    return wrapping_add(static_cast<T>(bits ^ flip_), shift());
  }

  /// The uncapped key of a float that already has the order's sign.
  T rotated(T y) const { return y < 0 ? wrapping_sub(negative_base_, y) : wrapping_add(y, bias_); }

  /// The value that a key stands for. Any NaN comes back plain, and a tied zero with either sign.
  T decode(KeyKind kind, T key) const {
    if (kind != KeyKind::floating) return static_cast<T>(wrapping_sub(key, shift()) ^ flip_);
    const T positive = wrapping_sub(key, bias_);
    const T y = positive < 0 ? wrapping_sub(negative_base_, key) : positive;
    return is_nan(key) ? for_nan_ : static_cast<T>(y ^ flip_);
  }

  bool is_omitted(T key) const { return key < lowest_; }
  bool is_nan(T key) const { return (key < lowest_) | (key > highest_); }
  bool is_zero(T key) const { return key == bias_; }

  /// The value that goes with the index of a winning element. A float keeps its bits, but for the
  /// sign under the abs orders, unless it is an omitted NaN.
  T result(KeyKind kind, T bits) const {
    const T key = encode(kind, bits);
    if (kind != KeyKind::floating) return decode(kind, key);
    return is_omitted(key) ? for_nan_ : static_cast<T>(bits & keep_);
  }

 private:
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
