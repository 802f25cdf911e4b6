#include "gpu/arguments.h"

#include "core/dtype.h"

namespace argpeak::gpu {

std::int64_t in_top_bits(std::int64_t bits, std::int64_t width) {
  if (width == 8) return bits;
  return static_cast<std::int32_t>(static_cast<std::uint32_t>(bits) << (32 - 8 * width));
}

KeyFormula formula_of(const core::KeyRule& rule) {
  KeyFormula formula{};
  core::with_width(rule.width, [&](auto zero) {
    using T = decltype(zero);
    // For either sign, a key rises or falls by one with the bits. Two elements tell which, and from
    // where.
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
          .plain_nan = in_top_bits(rule.plain_nan, rule.width),
          .omits_nan = rule.omits_nan,
          .keeps_payload = with_indices && !rule.omits_nan,
          .is_abs = rule.kind == core::KeyKind::magnitude || rule.keep != -1,
          .is_boolean = dtype == DType::boolean};
}

core::Loops split_off(core::Loops& loops, std::size_t most) {
  core::Loops outer;
  for (; loops.size() > most; loops.pop_back()) outer.push_back(loops.back());
  return outer;
}

void note_alignment(Grid& grid, const core::Offsets& offsets) {
  grid.input_bits |= offsets.input;
  grid.output_bits[0] |= offsets.output[0];
  grid.output_bits[1] |= offsets.output[1];
}

void set_loops(Grid& grid, const core::Loops& loops) {
  grid.origin.length = static_cast<std::int64_t>(loops.size());
  for (std::size_t i = 0; i < loops.size(); ++i) {
    const core::Offsets& step = loops[i].step;
    grid.loops[i] = {loops[i].length, step.input, {step.output[0], step.output[1]}, step.rank};
    note_alignment(grid, step);
  }
}

void set_origin(Grid& grid, const core::Offsets& origin) {
  grid.origin = {
      grid.origin.length, origin.input, {origin.output[0], origin.output[1]}, origin.rank};
  note_alignment(grid, origin);
}

core::Offsets in_buffers(core::Offsets origin, const View& input, const View& first,
                         const View& second) {
  origin.add({input.memory().offset, {first.memory().offset, second.memory().offset}, 0}, 1);
  return origin;
}

Limits Launcher::limits(const Kernel& kernel) {
  Limits limits = pretended_.value_or(own_limits());
  const int largest = largest_group(kernel);
  while (limits.group_size > largest) limits.group_size /= 2;
  return limits;
}

}  // namespace argpeak::gpu
