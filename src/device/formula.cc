// Derives the constants that GPU kernels use from a KeyRule, which maps an element's bits to its
// key, an integer that is larger for a better element (see core/key.h). On a GPU every rule has the
// form clamp((bits ^ flip[s]) + add[s], floor, ceiling), where s is the element's sign bit.
#include "device/formula.h"

#include "core/dtype.h"

namespace argpeak::device {

std::int64_t in_top_bits(std::int64_t bits, std::int64_t width) {
  if (width == 8) return bits;
  return static_cast<std::int32_t>(static_cast<std::uint32_t>(bits) << (32 - 8 * width));
}

KeyFormula formula_of(const core::KeyRule& rule) {
  KeyFormula formula{};
  core::with_width(rule.width, [&](auto zero) {
    using T = decltype(zero);
    // Among elements with the same sign bit, adding 1 to the bits either always raises the key by 1
    // or always lowers it by 1. So the constants can be read off the keys of two neighbouring
    // elements. `flip` is 0 if the key rises, and all ones if it falls. `add` is then whatever
    // makes the formula give the first element's key.
    const core::ScalarKey<T> key(rule);
    const auto kind = rule.kind == core::KeyKind::boolean ? core::KeyKind::integer : rule.kind;
    for (std::size_t sign = 0; sign < 2; ++sign) {
      const auto element = static_cast<T>((sign == 0 ? 0 : std::numeric_limits<T>::min()) + 1);
      const T first = key.encode(kind, element);
      const T flip = key.encode(kind, static_cast<T>(element + 1)) > first ? 0 : -1;
      formula.flip[sign] = in_top_bits(flip, rule.width);
      formula.add[sign] =
          in_top_bits(core::wrapping_sub(first, static_cast<T>(element ^ flip)), rule.width);
    }
    T floor = std::numeric_limits<T>::min();
    auto ceiling = static_cast<T>(rule.ceiling);
    if (rule.kind == core::KeyKind::boolean) {
      floor = std::min(key.encode(kind, 0), key.encode(kind, 1));
      ceiling = static_cast<T>(floor + 1);
    }
    formula.floor = in_top_bits(floor, rule.width);
    formula.ceiling = in_top_bits(ceiling, rule.width);
  });
  return formula;
}

ValueRule value_rule(const core::KeyRule& rule, DType dtype, bool with_indices) {
  return {.infinity =
              core::is_float(dtype)
                  ? in_top_bits(static_cast<std::int64_t>(core::infinity_bits(dtype)), rule.width)
                  : 0,
          .plain_nan = in_top_bits(rule.value_for_nan(), rule.width),
          .omits_nan = rule.omits_nan,
          .keeps_payload = with_indices && !rule.omits_nan,
          .is_abs = rule.kind == core::KeyKind::magnitude || rule.keep != -1,
          .is_boolean = dtype == DType::boolean};
}

}  // namespace argpeak::device
