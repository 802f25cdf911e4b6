// The kernels of the bands method of unpooling (bands.cc), whose arguments band_kernels.h
// describes. Unpooling puts each window's value back at the element that the window's index names.
// A band is a contiguous part of the result, and a place is an element's number within the band.
// locate() validates the indices of a chunk of windows and turns them into places, and scatter()
// puts the values there. A tap is one position within a window, so a 3 x 3 window has 9 taps.
//
// Validating an index takes divisions. SIMD instruction sets have no integer division, so the
// kernel converts to floats, and multiplies by the divisor's reciprocal.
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

/// Validates a chunk's indices. From each index it subtracts the index of the window's first tap,
/// and divides the difference into a number of taps along each axis. In an image 10 wide, for
/// example, a difference of 21 is 2 taps down and 1 across. The index is valid if each of those
/// numbers lies within the window, and nothing is left over. With kPlaces, the kernel also works
/// out the element's place from those numbers, and writes it to `places`.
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
      // Zero a few cache lines of the band for each vector of indices, rather than all of them
      // beforehand. The stores then wait for memory while the arithmetic below runs.
      for (const std::byte* end = std::min(zeros + zeros_each, last_zeros); zeros < end;
           zeros += kCacheLine) {
        prefetch(zeros, kAheadBytes);
        for (std::int64_t b = 0; b < kCacheLine; b += kVectorBytes<std::int32_t>)
          store_vector<std::int32_t>(hn::Zero(d), zeros + b);
      }
    }
    const Int32s index = load_indices<Index>(indices + i * kWidth<Index>);
    // The subtraction is unsigned because an invalid index could overflow a signed one. Such an
    // index gives a negative or a huge difference, which the tests below reject.
    const Tag<std::uint32_t> u;
    const auto start =
        hn::BitCast(u, hn::Add(hn::LoadU(d, locating.indices + i), hn::Set(d, chunk.first_index)));
    Vector<float> rest = hn::ConvertTo(f, hn::BitCast(d, hn::Sub(hn::BitCast(u, index), start)));
    auto is_tap = hn::Ge(rest, hn::Zero(f));
    // `offset` adds up the element's distance from the window's first tap, but starts at 2^23
    // rather than 0. Consecutive floats from 2^23 to 2^24 are exactly 1 apart, so the bits of
    // `offset` minus the bits of 2^23 are that distance as an integer. This saves a conversion
    // instruction.
    const Vector<float> bias = hn::Set(f, 0x1p23F);
    Vector<float> offset = bias;
#pragma GCC unroll 3
    for (std::size_t a = 0; a < kAxes; ++a) {
      const Locating::Axis& axis = locating.axes[a];
      Vector<float> taps = rest;
      if (a + 1 < kAxes || !is_last_step_one) {
        // This computes taps = floor(rest / step). For whole numbers, that equals (rest - (step -
        // 1) / 2) / step rounded to the nearest integer, and `centres` holds -(step - 1) / 2.
        // Adding `rounder` (1.5 * 2^23) to a number below 2^22 in size gives a float too large to
        // have a fraction, so adding and then subtracting it does that rounding, in half the time
        // that hn::Floor takes.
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

/// Puts each value at its place. Stored is the values' type, and Sum is the type of the elements
/// that are written. If Sum is float or double, each value is added to its element. If Sum is an
/// integer, the value's bits are copied, so the last value for an element stays. Sum is a 16-bit
/// float only if windows do not overlap. An element then gets at most one value, so the kernel
/// stores 0 + value without reading the element.
template <typename Stored, typename Sum>
void scatter(const Scattering& given) {
  assert(given.count > 0 && given.places != nullptr && given.sums != nullptr);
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
  // A negative place means that the value must be skipped. A branch on that would often be
  // mispredicted, so the value is written to the dummy buffer `nowhere` instead. `place >> 31` is
  // all ones for a negative place and 0 otherwise, so the XORs below select `spare` or `own`.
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
