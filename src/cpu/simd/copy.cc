// Copies elements between layouts and widths. These are plain loops, compiled once for each
// instruction set, because the compiler vectorises such conversions well.
#include "cpu/simd/copy.h"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "core/arithmetic.h"
#include "core/odometer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/copy.cc"
#include <hwy/foreach_target.h>

#include "cpu/simd/vector-inl.h"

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
void copy_runs(const std::byte* HWY_RESTRICT from, std::byte* HWY_RESTRICT to, const core::Loop run,
               const core::Loop runs, std::int64_t origin) {
  const auto copy_one = [&](const core::Offsets& at, std::int64_t i, std::int64_t from_step,
                            std::int64_t to_step, std::int64_t ordinal_step) ARGPEAK_INLINE_LAMBDA {
    core::store(to + at.output[0] + i * to_step,
                converted<From, To, kConversion>(core::load<From>(from + at.input + i * from_step),
                                                 static_cast<To>(at.ordinal + i * ordinal_step)));
  };
  core::Offsets at{0, {}, origin};
#if HWY_TARGET != HWY_SCALAR
  // Two common cases get loops of their own: adjacent elements that are copied to adjacent places,
  // forwards or in reverse. The strides are then constants, so the compiler can vectorise the
  // loops.
  const auto copy_adjacent = [&](std::int64_t to_step) ARGPEAK_INLINE_LAMBDA {
    for (std::int64_t left = runs.length; left > 0; --left, at.add(runs.step, 1)) {
      for (std::int64_t i = 0; i < run.length; ++i) copy_one(at, i, kWidth<From>, to_step, 0);
    }
  };
  if (run.step == core::Offsets{kWidth<From>, {kWidth<To>, 0}, 0}) return copy_adjacent(kWidth<To>);
  if (std::is_same_v<From, To> && run.step == core::Offsets{kWidth<From>, {-kWidth<To>, 0}, 0})
    return copy_adjacent(-kWidth<To>);
#endif
  for (std::int64_t left = runs.length; left > 0; --left, at.add(runs.step, 1)) {
#pragma GCC unroll 2
    for (std::int64_t i = 0; i < run.length; ++i)
      copy_one(at, i, run.step.input, run.step.output[0], run.step.ordinal);
  }
}

auto select_copy(std::int64_t from_width, std::int64_t to_width, Conversion conversion) {
  return core::with_width(from_width, [&](auto from) {
    return core::with_width(to_width, [&](auto to) {
      using From = std::make_unsigned_t<decltype(from)>;
      using To = std::make_unsigned_t<decltype(to)>;
      if (conversion == Conversion::truth) return &copy_runs<std::uint8_t, To, Conversion::truth>;
      return conversion == Conversion::index ? &copy_runs<From, To, Conversion::index>
                                             : &copy_runs<From, To, Conversion::top_bits>;
    });
  });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

void copy_elements(Target target, const Copying& copying, core::Loops loops,
                   const core::Offsets& first) {
  // copy_runs() handles two loops, `run` inside `runs`, and the Odometer below walks through any
  // others. A very short inner loop would be mostly overhead, so if the second loop is longer, the
  // two are swapped.
  constexpr std::int64_t kShortRun = 8;
  if (loops.size() > 1 && loops[0].length < std::min(kShortRun, loops[1].length))
    std::swap(loops[0], loops[1]);
  const auto taken = [&](std::size_t i) {
    return i < loops.size() ? core::Loop{std::exchange(loops[i].length, 1), loops[i].step}
                            : core::Loop{1, {}};
  };
  const core::Loop run = taken(0);
  const core::Loop runs = taken(1);

  const auto copy = ARGPEAK_DISPATCH(target, select_copy)(copying.from_width, copying.to_width,
                                                          copying.conversion);
  core::Odometer walk(loops, first, 0);
  for (std::int64_t left = core::iteration_count(loops); left > 0; --left, walk.advance())
    copy(copying.from + walk.offsets().input, copying.to + walk.offsets().output[0], run, runs,
         walk.offsets().ordinal);
}

}  // namespace argpeak::cpu
#endif
