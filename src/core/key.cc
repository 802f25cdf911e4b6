// Builds every KeyRule at compile time, in tables by element type, order and NaN rule. A KeyRule
// holds the constants that map an element's bits to its key, a signed integer that is larger for a
// better element. key.h explains the formulas and each constant.
#include "core/key.h"

#include <array>

#include "core/dtype.h"

namespace argpeak::core {
namespace {

template <typename T>
constexpr KeyRule make_rule(DType dtype, Order order, Nan nan, bool with_indices) {
  constexpr T kMin = std::numeric_limits<T>::min();
  constexpr T kMax = std::numeric_limits<T>::max();
  const bool smallest_wins = order == Order::min || order == Order::absmin;
  KeyRule rule{};
  rule.width = sizeof(T);
  rule.keep = -1;
  rule.ceiling = kMax;
  rule.lowest = kMin;
  rule.highest = kMax;
  rule.mirror = -1;

  if (!is_float(dtype)) {
    if (dtype == DType::boolean) rule.kind = KeyKind::boolean;
    if (is_signed_integer(dtype) && is_abs(order)) rule.kind = KeyKind::magnitude;
    const bool unsigned_order = !is_signed_integer(dtype) || is_abs(order);
    // Inverting the top bit makes an unsigned integer compare correctly as a signed one. Inverting
    // every bit reverses the order.
    rule.flip = (unsigned_order ? kMin : 0) ^ (smallest_wins ? -1 : 0);
    rule.nothing = dtype == DType::boolean ? smallest_wins : kMin ^ rule.flip;
    rule.worst = rule.kind == KeyKind::magnitude && smallest_wins ? kMin : rule.nothing;
    return rule;
  }

  rule.kind = KeyKind::floating;
  rule.zeros_tie = with_indices && !is_abs(order);
  rule.omits_nan = nan == Nan::omit;
  rule.keep = is_abs(order) ? kMax : -1;
  rule.flip = smallest_wins ? kMin : 0;

  const auto infinity = static_cast<T>(infinity_bits(dtype));
  // With the sign bit clear, every bit pattern above that of infinity is a NaN.
  const auto nans_per_sign = static_cast<T>(kMax - infinity);
  // -0 and +0 share a key if the zeros must tie. Otherwise their keys are 1 apart, which moves the
  // key of every negative number down by 1 too.
  const T zero_gap = rule.zeros_tie ? 0 : 1;
  const auto minus_infinity = static_cast<T>(-infinity - zero_gap);
  // Before the bias is added, the negative NaNs lie below -inf and the positive NaNs above +inf.
  // The bias, added with wraparound, gathers them at one end. To omit NaNs, it moves +inf to the
  // highest key, so the positive NaNs wrap round to the bottom and all NaNs lose. To propagate
  // NaNs, it moves -inf to the lowest key, so the negative NaNs wrap round to the top and all NaNs
  // win.
  const T bias = nan == Nan::omit ? nans_per_sign : wrapping_sub(kMin, minus_infinity);
  rule.bias = bias;
  rule.negative_base = wrapping_add(wrapping_sub(kMin, zero_gap), bias);
  rule.lowest = minus_infinity + bias;
  rule.highest = infinity + bias;
  rule.ceiling = nan == Nan::omit ? kMax : rule.highest + 1;
  rule.mirror = 2 * bias - zero_gap;
  rule.worst = order == Order::absmax ? 0 : infinity | (smallest_wins ? 0 : kMin);
  const auto quiet_bit = static_cast<T>(nans_per_sign / 2 + 1);
  rule.plain_nan = infinity | quiet_bit;
  rule.nothing = rule.plain_nan;
  return rule;
}

constexpr KeyRule make_time_rule(Order order, Nan nan) {
  KeyRule rule = make_rule<std::int64_t>(DType::int64, order, nan, true);
  rule.omits_nan = nan == Nan::omit;
  // NaT ("not a time") is the lowest int64, and must act like a NaN: win if NaNs propagate, and
  // lose if they are omitted. Without a shift, NaT has the lowest key for max and the highest for
  // min. Where that is the wrong end, adding -1 or 1 to every key wraps NaT round to the other end.
  rule.shift = (order == Order::min ? 0 : -1) + (rule.omits_nan ? 1 : 0);
  rule.lowest += rule.omits_nan ? 1 : 0;
  rule.mirror = rule.omits_nan ? 0 : -2;
  rule.worst = order == Order::min ? INT64_MAX : INT64_MIN + 1;
  rule.plain_nan = INT64_MIN;
  rule.nothing = rule.plain_nan;
  return rule;
}

/// Each element type has a rule for each combination of 4 orders, 2 NaN rules, and with or without
/// indices.
constexpr std::size_t kRulesPerDType = 16;

constexpr std::array<KeyRule, kTypes.size() * kRulesPerDType> make_rules() {
  std::array<KeyRule, kTypes.size() * kRulesPerDType> rules{};
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const auto dtype = static_cast<DType>(i / kRulesPerDType);
    rules[i] = with_width(size_of(dtype), [&](auto zero) {
      return make_rule<decltype(zero)>(dtype, static_cast<Order>(i / 4 % 4),
                                       static_cast<Nan>(i / 2 % 2), i % 2 == 1);
    });
  }
  return rules;
}

/// Returns a rule's position in the table that make_rules() builds.
std::size_t place_of(DType dtype, Order order, Nan nan, bool with_indices) {
  return static_cast<std::size_t>(dtype) * kRulesPerDType + static_cast<std::size_t>(order) * 4 +
         static_cast<std::size_t>(nan) * 2 + static_cast<std::size_t>(with_indices);
}

}  // namespace

const KeyRule& key_rule(DType dtype, Order order, Nan nan, bool with_indices) {
  static constexpr auto kRules = make_rules();
  return kRules[place_of(dtype, order, nan, with_indices)];
}

const KeyRule& ranking_rule(DType dtype, Order order, Nan nan) {
  static constexpr auto kRules = [] {
    auto rules = make_rules();
    for (KeyRule& rule : rules) {
      if (rule.kind == KeyKind::floating) rule.nothing = rule.worst;
    }
    return rules;
  }();
  return kRules[place_of(dtype, order, nan, true)];
}

const KeyRule& time_rule(Order order, Nan nan) {
  static constexpr std::array kRules{
      make_time_rule(Order::max, Nan::propagate), make_time_rule(Order::max, Nan::omit),
      make_time_rule(Order::min, Nan::propagate), make_time_rule(Order::min, Nan::omit)};
  return kRules[static_cast<std::size_t>(order) * 2 + static_cast<std::size_t>(nan)];
}

std::int64_t key_of(const KeyRule& rule, std::int64_t bits) {
  return with_width(rule.width, [&](auto zero) -> std::int64_t {
    return ScalarKey<decltype(zero)>(rule).encode(rule.kind, static_cast<decltype(zero)>(bits));
  });
}

std::int64_t result_of(const KeyRule& rule, std::int64_t bits) {
  return with_width(rule.width, [&](auto zero) -> std::int64_t {
    return ScalarKey<decltype(zero)>(rule).result(rule.kind, static_cast<decltype(zero)>(bits));
  });
}

}  // namespace argpeak::core
