#include "cpu/mask.h"

#include "core/arithmetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/mask.cc"
#include <hwy/foreach_target.h>

#include "cpu/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// A byte for each lane.
template <typename T>
HWY_INLINE Vector<T> load_truths(const std::byte* address) {
  const Tag<T> d;
  const auto bytes = load_as(hn::Rebind<std::int8_t, Tag<T>>(), address);
  if constexpr (sizeof(T) == 1) {
    return bytes;
  } else if constexpr (sizeof(T) == 8) {
    return hn::PromoteTo(d, hn::PromoteTo(hn::Rebind<std::int32_t, Tag<T>>(), bytes));
  } else {
    return hn::PromoteTo(d, bytes);
  }
}

template <typename T, bool kHides>
bool blend(const Blender& blender, const core::Offsets& first, const core::Loop& given_run,
           const core::Loop& given_runs, std::byte* to) {
  const Tag<T> d;
  const auto [length, step] = given_run;
  const core::Loop runs = given_runs;
  const auto filler = static_cast<T>(blender.filler);
  const auto telling = static_cast<T>(blender.telling_bits);
  const Vector<T> fillers = splat<T>(filler);
  const bool has_vectors = step.input == kWidth<T> && (step.mask == 0 || step.mask == 1);
  const bool is_one_run = runs.length == 1 || std::abs(runs.step.input) <= 2 * length * kWidth<T>;
  const std::int64_t runs_ahead = 1 + kPrefetchBytes / (length * kWidth<T>);
  const std::int64_t ahead = is_one_run ? kPrefetchBytes : runs_ahead * runs.step.input;
  const std::int64_t mask_ahead = is_one_run ? kPrefetchBytes : runs_ahead * runs.step.mask;
  const std::int64_t padded = core::round_up(length, kLanes<T>);
  const std::byte* const input_end = blender.input.end();
  const std::byte* const mask_end = blender.mask.end();
  const std::byte* const inputs = blender.input.data() + first.input;
  const std::byte* const masks = blender.mask.data() + first.mask;

  auto ties = hn::FirstN(d, 0);
  bool has_tie = false;
  for (std::int64_t r = 0; r < runs.length; ++r, to += length * kWidth<T>) {
    const std::byte* input = inputs + r * runs.step.input;
    const std::byte* mask = masks + r * runs.step.mask;
    if (step.mask == 0 && (*mask != std::byte{}) == kHides) {
      for (std::int64_t i = 0; i < length; i += kLanes<T>)
        store_vector<T>(fillers, to + i * kWidth<T>);
      continue;
    }
    // A run's last vector takes whatever follows it along, which the next run overwrites.
    const bool has_room =
        input_end - input >= padded * kWidth<T> && (step.mask == 0 || mask_end - mask >= padded);
    const std::int64_t in_vectors = !has_vectors ? 0 : has_room ? length : length & -kLanes<T>;
    std::int64_t i = 0;
    const auto take = [&](auto is_false) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
      prefetch(input, i * kWidth<T> + ahead);
      const Vector<T> bits = load_vector<T>(input + i * kWidth<T>);
      const auto is_tie = hn::Eq(hn::And(bits, splat<T>(telling)), splat<T>(filler & telling));
      ties = hn::Or(ties, kHides ? hn::And(is_false, is_tie) : hn::AndNot(is_false, is_tie));
      store_vector<T>(kHides ? hn::IfThenElse(is_false, bits, fillers)
                             : hn::IfThenElse(is_false, fillers, bits),
                      to + i * kWidth<T>);
    };
    for (; step.mask == 0 && i < in_vectors; i += kLanes<T>)
      take(hn::FirstN(d, kHides ? kLanes<T> : 0));
    for (; i < in_vectors; i += kLanes<T>) {
      prefetch(mask, i + mask_ahead);
      take(hn::Eq(load_truths<T>(mask + i), hn::Zero(d)));
    }
    for (; i < length; ++i) {
      const T bits = core::load<T>(input + i * step.input);
      const auto keeps =
          static_cast<T>(-static_cast<T>((mask[i * step.mask] != std::byte{}) != kHides));
      has_tie |= (keeps != 0) & (((bits ^ filler) & telling) == 0);
      core::store(to + i * kWidth<T>, static_cast<T>(filler ^ ((bits ^ filler) & keeps)));
    }
  }
  return has_tie || !hn::AllFalse(d, ties);
}

auto select_blend(std::int64_t width, bool hides) {
  return core::with_width(width, [&](auto zero) {
    return hides ? &blend<decltype(zero), true> : &blend<decltype(zero), false>;
  });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

Blender::Blender(const core::Buffers& buffers, const core::KeyRule& rule, Target target)
    : input(buffers.input),
      mask(buffers.mask),
      filler(rule.omits_nan ? rule.plain_nan : rule.worst),
      filler_key(core::key_of(rule, filler)),
      telling_bits(rule.kind == core::KeyKind::boolean ? 0 : rule.keep),
      kernel_(ARGPEAK_DISPATCH(target, select_blend)(rule.width, mask.hides)) {}

}  // namespace argpeak::cpu
#endif
