// These loops convert between widths, which the compiler vectorises well for each target.
#include "cpu/pool/area.h"

#include <type_traits>

#include "core/arithmetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pool/area.cc"
#include <hwy/foreach_target.h>

#include "cpu/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename From, typename To, Conversion kConversion>
HWY_INLINE To converted(From from, To origin) {
  if constexpr (kConversion == Conversion::index) {
    return static_cast<To>(from == static_cast<From>(-1) ? static_cast<To>(-1)
                                                         : origin + static_cast<To>(from));
  } else if constexpr (sizeof(From) > sizeof(To)) {
    return static_cast<To>(from >> 8 * (sizeof(From) - sizeof(To)));
  } else {
    const To bits = kConversion == Conversion::truth ? static_cast<To>(from != 0) : from;
    return static_cast<To>(bits << 8 * (sizeof(To) - sizeof(From)));
  }
}

template <typename From, typename To, Conversion kConversion>
void copy_run(const std::byte* HWY_RESTRICT from, std::byte* HWY_RESTRICT to, const core::Loop& run,
              std::int64_t origin) {
  const auto [length, step] = run;
  if (step.input == kWidth<From> && step.output[0] == kWidth<To> && step.ordinal == 0) {
    for (std::int64_t i = 0; i < length; ++i) {
      core::store(to + i * kWidth<To>,
                  converted<From, To, kConversion>(core::load<From>(from + i * kWidth<From>),
                                                   static_cast<To>(origin)));
    }
    return;
  }
  for (std::int64_t i = 0; i < length; ++i) {
    core::store(to + i * step.output[0],
                converted<From, To, kConversion>(core::load<From>(from + i * step.input),
                                                 static_cast<To>(origin + i * step.ordinal)));
  }
}

auto select_copy(std::int64_t from_width, std::int64_t to_width, Conversion conversion) {
  return core::with_width(from_width, [&](auto from) {
    return core::with_width(to_width, [&](auto to) {
      using From = std::make_unsigned_t<decltype(from)>;
      using To = std::make_unsigned_t<decltype(to)>;
      if (conversion == Conversion::truth) return &copy_run<std::uint8_t, To, Conversion::truth>;
      return conversion == Conversion::index ? &copy_run<From, To, Conversion::index>
                                             : &copy_run<From, To, Conversion::top_bits>;
    });
  });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

void copy_area(Target target, const Area& from, const Area& to, const Sides& sides,
               Conversion conversion, std::int64_t origin, std::int64_t plane_weight) {
  core::Offsets first{0, {}, origin};
  core::Loops loops;
  for (const std::size_t i : kInnermostFirst) {
    if (sides[i] > 1)
      loops.push_back(core::forwards(
          {sides[i], {from.steps[i], {to.steps[i], 0}, i == kPlanes ? plane_weight : 0}}, first));
  }
  core::sort_and_merge(loops);
  constexpr std::int64_t kShortRun = 8;
  if (loops.size() > 1 && loops[0].length < std::min(kShortRun, loops[1].length))
    std::swap(loops[0], loops[1]);
  core::Loop run{1, {}};
  if (!loops.empty()) run = {std::exchange(loops[0].length, 1), loops[0].step};

  const auto copy = ARGPEAK_DISPATCH(target, select_copy)(from.width, to.width, conversion);
  core::Odometer runs(loops, first, 0);
  for (std::int64_t left = core::iteration_count(loops); left > 0; --left, runs.advance())
    copy(from.data + runs.offsets().input, to.data + runs.offsets().output[0], run,
         runs.offsets().ordinal);
}

}  // namespace argpeak::cpu
#endif
