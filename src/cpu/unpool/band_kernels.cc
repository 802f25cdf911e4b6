// The vector kernels of bands.cc, which band_kernels.h describes. Checking an index takes
// divisions, which vectors lack for integers, so they are done as float multiplications by the
// inverse.
#include "cpu/unpool/band_kernels.h"

#include <algorithm>
#include <cassert>
#include <type_traits>

#include "core/arithmetic.h"
#include "core/half.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/unpool/band_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/unpool/indices-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// Subtracts from each index that of its window's first tap, and splits the rest into a number of
/// taps along each axis. The index is good if each number is within the window and nothing is left
/// over. With kPlaces, those numbers also give the element's place in the band.
template <typename Index, std::size_t kAxes, bool kPlaces>
HWY_NOINLINE Located locate_along(const Locating& given, const Chunk chunk, std::int32_t* places) {
  const Tag<std::int32_t> d;
  const Tag<float> f;
  constexpr std::int64_t kCount = kLanes<std::int32_t>;
  constexpr std::int64_t kAheadBytes = 2048;
  const Locating locating = given;
  std::array<std::byte, kCount * kWidth<Index>> few{};
  const std::byte* indices = chunk.indices;
  if (locating.count < kCount)
    indices = std::copy_n(indices, locating.count * kWidth<Index>, few.data()) -
              locating.count * kWidth<Index>;

  std::array<Vector<float>, kAxes> inverses;
  std::array<Vector<float>, kAxes> centres;
  for (std::size_t a = 0; a < kAxes; ++a) {
    inverses[a] = hn::Set(f, 1 / locating.axes[a].index_step);
    centres[a] = hn::Set(f, (1 - locating.axes[a].index_step) / 2);
  }
  const bool is_last_step_one = locating.axes[kAxes - 1].index_step == 1;
  const std::int64_t last = std::max<std::int64_t>(locating.count - kCount, 0);
  std::byte* zeros = chunk.to_zero.data();
  std::byte* const last_zeros = zeros + chunk.to_zero.size() / kCacheLine * kCacheLine;
  const std::int64_t zeros_each =
      core::divide_up(last_zeros - zeros, core::divide_up(locating.count, kCount));
  std::fill(last_zeros, zeros + chunk.to_zero.size(), std::byte{});
  auto all_good = hn::FirstN(d, kCount);
  Int32s skipped = hn::Zero(d);
  for (std::int64_t done = 0; done < locating.count; done += kCount) {
    const std::int64_t i = std::min(done, last);
    for (std::int64_t line = 0; line < kCount * kWidth<Index>; line += kCacheLine)
      prefetch(indices, i * kWidth<Index> + kAheadBytes + line);
    if constexpr (kPlaces) {
      // A little is zeroed with each vector of indices, so that memory works while the arithmetic
      // runs.
      for (const std::byte* end = std::min(zeros + zeros_each, last_zeros); zeros < end;
           zeros += kCacheLine) {
        prefetch(zeros, kAheadBytes);
        for (std::int64_t b = 0; b < kCacheLine; b += kVectorBytes<std::int32_t>)
          store_vector<std::int32_t>(hn::Zero(d), zeros + b);
      }
    }
    const Int32s index = load_indices<Index>(indices + i * kWidth<Index>);
    // The subtraction is unsigned so that it may wrap round. A bad index gives a negative or a huge
    // difference, which the tests below refuse.
    const Tag<std::uint32_t> u;
    const auto start =
        hn::BitCast(u, hn::Add(hn::LoadU(d, locating.indices + i), hn::Set(d, chunk.first_index)));
    Vector<float> rest = hn::ConvertTo(f, hn::BitCast(d, hn::Sub(hn::BitCast(u, index), start)));
    auto is_tap = hn::Ge(rest, hn::Zero(f));
    // Floats from 2^23 to 2^24 are 1 apart. So if the offset is added to 2^23, subtracting the bits
    // of 2^23 gives it as an integer, with no conversion.
    const Vector<float> bias = hn::Set(f, 0x1p23F);
    Vector<float> offset = bias;
#pragma GCC unroll 3
    for (std::size_t a = 0; a < kAxes; ++a) {
      const Locating::Axis& axis = locating.axes[a];
      Vector<float> taps = rest;
      if (a + 1 < kAxes || !is_last_step_one) {
        // floor(rest / step) equals round((rest - (step - 1) / 2) / step), and `centres` holds that
        // shift. Adding and then subtracting `rounder` does the rounding, in half the time that
        // Floor takes.
        const Vector<float> rounder = hn::Set(f, 0x1.8p23F);
        taps = hn::Sub(hn::MulAdd(hn::Add(rest, centres[a]), inverses[a], rounder), rounder);
        rest = hn::NegMulAdd(taps, hn::Set(f, axis.index_step), rest);
        if (a + 1 == kAxes) is_tap = hn::And(is_tap, hn::Eq(rest, hn::Zero(f)));
      }
      is_tap = hn::And(is_tap, hn::Lt(taps, hn::LoadU(f, axis.counts + i)));
      if (kPlaces) offset = hn::MulAdd(taps, hn::Set(f, axis.place_step), offset);
    }
    const auto is_found = hn::RebindMask(d, is_tap);
    all_good = hn::And(all_good, hn::Or(is_found, hn::Eq(index, hn::Set(d, chunk.missing))));
    if constexpr (kPlaces) {
      const auto first =
          hn::Sub(hn::BitCast(u, hn::Set(d, chunk.first_place)), hn::BitCast(u, bias));
      const Int32s place =
          hn::BitCast(d, hn::Add(hn::Add(hn::BitCast(u, hn::LoadU(d, locating.places + i)), first),
                                 hn::BitCast(u, offset)));
      const Int32s kept = hn::IfThenElse(
          hn::And(is_found, hn::Lt(place, hn::Set(d, chunk.band_size))), place, hn::Set(d, -1));
      skipped = hn::Or(skipped, kept);
      hn::StoreU(kept, d, places + i);
    }
  }
  const auto wanted = hn::FirstN(d, static_cast<std::size_t>(std::min(locating.count, kCount)));
  return {!hn::AllFalse(d, hn::AndNot(all_good, wanted)),
          !hn::AllFalse(d, hn::Lt(skipped, hn::Zero(d)))};
}

template <typename Index>
Located locate(const Locating& locating, const Chunk& chunk, std::int32_t* places) {
  assert(locating.count > 0);
  assert(locating.axis_count >= 1 && locating.axis_count <= core::kMaxSpatial);
  constexpr std::array kChecks{locate_along<Index, 1, false>, locate_along<Index, 2, false>,
                               locate_along<Index, 3, false>};
  constexpr std::array kLocators{locate_along<Index, 1, true>, locate_along<Index, 2, true>,
                                 locate_along<Index, 3, true>};
  return (places == nullptr ? kChecks : kLocators)[locating.axis_count - 1](locating, chunk,
                                                                            places);
}

/// Puts each value at its place. If Sum is a float or a double, values are added up there. If it is
/// an integer, the bits are copied, so the last value stays. If it is a 16-bit float, the windows
/// do not overlap, and each value is the only term of its sum.
template <typename Stored, typename Sum>
void scatter(const Scattering& given) {
  const Scattering s = given;
  const auto put = [&](std::int64_t i, std::byte* at) ARGPEAK_INLINE_LAMBDA {
    const auto value = core::load<Stored>(s.values + i * kWidth<Stored>);
    if constexpr (std::is_floating_point_v<Sum>) {
      core::store<Sum>(at, core::load<Sum>(at) + static_cast<Sum>(value));
    } else if constexpr (std::is_integral_v<Sum>) {
      core::store(at, value);
    } else {
      core::store(at, core::added_to_zero(value));
    }
  };
  const std::byte* coming = beyond(s.indices, s.count * s.index_width);
  constexpr std::int64_t kTogether = 16;
  std::int64_t i = 0;
  for (; !s.skips_any && i + kTogether <= s.count; i += kTogether) {
    prefetch(s.values, (i + s.count) * kWidth<Stored>);
    prefetch(coming, i * s.index_width);
    prefetch(coming, (i + kTogether / 2) * s.index_width);
#pragma GCC unroll 16
    for (std::int64_t j = i; j < i + kTogether; ++j) put(j, s.sums + s.places[j] * kWidth<Sum>);
  }
  // A value with a negative place is put into `nowhere` instead. Choosing the address by the
  // place's sign bit costs less than a branch, which could not be predicted.
  std::array<std::byte, kTogether * sizeof(Sum)> nowhere{};
  for (; i < s.count; ++i) {
    const auto own = reinterpret_cast<std::intptr_t>(s.sums) + s.places[i] * kWidth<Sum>;
    const auto spare =
        reinterpret_cast<std::intptr_t>(&nowhere[(i & (kTogether - 1)) * sizeof(Sum)]);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    put(i, reinterpret_cast<std::byte*>(own ^ ((own ^ spare) & (s.places[i] >> 31))));
  }
}

template <typename Half>
void round(const std::byte* HWY_RESTRICT sums, std::int64_t count,
           std::byte* HWY_RESTRICT elements) {
  for (std::int64_t i = 0; i < count; ++i)
    core::store(elements + 2 * i, Half(core::load<float>(sums + 4 * i)).bits);
}

UnpoolKernels select_unpool(const core::UnpoolPlan& plan) {
  const auto locator = core::with_width(
      plan.index_width(), [](auto zero) { return &locate<std::make_unsigned_t<decltype(zero)>>; });
  if (plan.overlap == core::Overlap::keep_last)
    return {locator,
            core::with_width(plan.input.width,
                             [](auto zero) { return &scatter<decltype(zero), decltype(zero)>; }),
            nullptr};
  const auto for_half = [&](auto half) -> UnpoolKernels {
    using Half = decltype(half);
    if (is_rounded(plan)) return {locator, scatter<Half, float>, round<Half>};
    return {locator, scatter<Half, Half>, nullptr};
  };
  if (plan.input.dtype == DType::float16) return for_half(core::Float16{});
  if (plan.input.dtype == DType::bfloat16) return for_half(core::BFloat16{});
  assert(plan.input.dtype == DType::float32 || plan.input.dtype == DType::float64);
  return {locator, plan.input.width == 4 ? scatter<float, float> : scatter<double, double>,
          nullptr};
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

UnpoolKernels unpool_kernels(Target target, const core::UnpoolPlan& plan) {
  return ARGPEAK_DISPATCH(target, select_unpool)(plan);
}

}  // namespace argpeak::cpu
#endif
