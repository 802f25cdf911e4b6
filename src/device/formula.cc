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
    // Among elements of one sign, the key goes up or down by one as the bits go up by one. So the
    // keys of two neighbouring elements give both the direction (`flip`) and the offset (`add`).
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
