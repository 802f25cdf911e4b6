// Fills in the structs that the GPU kernels take as arguments, which kernels/parameters.h defines.
// Kernels compare elements by key: an integer, computed from an element's bits, that is larger for
// a better element.
#include "gpu/arguments.h"

#include "device/formula.h"

namespace argpeak::gpu {

Divisor divisor_of(std::int64_t value) {
  if (value > INT32_MAX) return {value, 0, 0};
  const auto shift = static_cast<unsigned>(floor_log2(2 * value - 1));
  const std::int64_t excess = (std::int64_t{1} << shift) - value;
  return {value, static_cast<unsigned>((excess << 32) / value + 1), shift};
}

GpuOffsets offsets_of(const core::Offsets& offsets) {
  return {offsets.input, {offsets.output[0], offsets.output[1]}, offsets.ordinal};
}

void set_loops(Grid& grid, const core::Loops& loops) {
  grid.loop_count = static_cast<std::int64_t>(loops.size());
  for (std::size_t i = 0; i < std::size(grid.loops); ++i) {
    const core::Loop loop = i + 1 < loops.size() ? loops[i] : core::Loop{1, {}};
    grid.loops[i] = {divisor_of(loop.length), offsets_of(loop.step)};
  }
  grid.last_step = loops.empty() ? GpuOffsets{} : offsets_of(loops[loops.size() - 1].step);
}

GpuMask mask_of(const core::Buffers& buffers, const core::Offsets& origin,
                const core::Loops& loops) {
  if (buffers.mask.handle == nullptr) return {kNoMask};
  GpuMask mask{buffers.mask.hides ? kMaskHides : kMaskAllows, buffers.mask.offset + origin.mask};
  for (std::size_t i = 0; i < loops.size(); ++i)
    (i + 1 < loops.size() ? mask.steps[i] : mask.last_step) = loops[i].step.mask;
  return mask;
}

Encoding encoding_of(const core::KeyRule& rule) {
  const device::KeyFormula formula = device::formula_of(rule);
  Encoding encoding{{}, {}, formula.floor, formula.ceiling};
  // KeyFormula computes (bits ^ flip) + add, whereas the kernels compute bits * times + plus. The
  // two agree because `flip` inverts either none of an element's bits or all of them, and in the
  // second case bits ^ flip == flip - bits. So `times` is 1 or -1, and `plus` is add + flip.
  for (std::size_t sign = 0; sign < 2; ++sign) {
    encoding.times[sign] = formula.flip[sign] != 0 ? -1 : 1;
    encoding.plus[sign] = core::wrapping_add(formula.add[sign], formula.flip[sign]);
  }
  return encoding;
}

Reporting reporting_of(const core::KeyRule& rule, const core::Buffers& buffers,
                       bool gives_winners) {
  const device::ValueRule values = device::value_rule(rule, buffers.input.dtype, gives_winners);
  const i64 never = rule.width == 8 ? INT64_MAX : INT32_MAX;
  const bool is_float = values.infinity != 0;
  return {.omitted_below = values.omits_nan ? device::in_top_bits(rule.lowest, rule.width) : ~never,
          .plain_above = is_float && !values.keeps_payload ? values.infinity : never,
          .plain_nan = values.plain_nan,
          .negative_times = values.is_abs && !is_float ? -1 : 1,
          .negative_plus = values.is_abs && is_float ? ~never : 0,
          .is_boolean = values.is_boolean,
          .nothing = device::in_top_bits(rule.nothing, rule.width),
          .has_values = 1,
          .index_width = {buffers.outputs[0].width, buffers.outputs[1].width},
          .index_of_ordinal_zero = 0,
          .index_direction = 1};
}

}  // namespace argpeak::gpu
