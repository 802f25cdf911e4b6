// These loops convert between widths, which the compiler vectorises well for each target.
#include "cpu/copy.h"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "core/arithmetic.h"
#include "core/odometer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/copy.cc"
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
  const std::int64_t length = run.length;
  const auto copy = [&](std::int64_t from_step, std::int64_t to_step,
                        std::int64_t ordinal_step) ARGPEAK_INLINE_LAMBDA {
    for (std::int64_t i = 0; i < length; ++i) {
      core::store(to + i * to_step,
                  converted<From, To, kConversion>(core::load<From>(from + i * from_step),
                                                   static_cast<To>(origin + i * ordinal_step)));
    }
  };
  // The constant steps are for the vectoriser.
  if (run.step == core::Offsets{kWidth<From>, {kWidth<To>, 0}, 0})
    return copy(kWidth<From>, kWidth<To>, 0);
  if (std::is_same_v<From, To> && run.step == core::Offsets{kWidth<From>, {-kWidth<To>, 0}, 0})
    return copy(kWidth<From>, -kWidth<To>, 0);
  copy(run.step.input, run.step.output[0], run.step.ordinal);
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

void copy_elements(Target target, const Copying& copying, core::Loops loops,
                   const core::Offsets& first) {
  constexpr std::int64_t kShortRun = 8;
  if (loops.size() > 1 && loops[0].length < std::min(kShortRun, loops[1].length))
    std::swap(loops[0], loops[1]);
  core::Loop run{1, {}};
  if (!loops.empty()) run = {std::exchange(loops[0].length, 1), loops[0].step};

  const auto copy = ARGPEAK_DISPATCH(target, select_copy)(copying.from_width, copying.to_width,
                                                          copying.conversion);
  core::Odometer runs(loops, first, 0);
  for (std::int64_t left = core::iteration_count(loops); left > 0; --left, runs.advance())
    copy(copying.from + runs.offsets().input, copying.to + runs.offsets().output[0], run,
         runs.offsets().ordinal);
}

}  // namespace argpeak::cpu
#endif
