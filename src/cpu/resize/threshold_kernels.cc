// The kernels of threshold_resized, which compare interpolated ("mixed") values with a threshold. A
// "strip" is kStripWidth adjacent outputs of a row. threshold_kernels.h gives the contract of each
// kernel.
//
// The kernels read floats and write bytes. They are plain loops, because the compiler vectorises
// that change of width well for each instruction set.
#include "cpu/resize/threshold_kernels.h"

#include <array>

#include "core/arithmetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/resize/threshold_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename Real>
std::uint8_t narrow_certainties(const std::byte* HWY_RESTRICT elements, std::int64_t count,
                                const SureLevels<Real>& levels,
                                std::uint8_t* HWY_RESTRICT certainties) {
  const auto [above, largest, not_above] = levels;
  std::uint8_t in_all = kSurelyAbove | kSurelyNotAbove;
  for (std::int64_t i = 0; i < count; ++i) {
    const auto element = core::load<Real>(elements + i * kWidth<Real>);
    const int is_above = ((element > above) & (element <= largest)) ? kSurelyAbove : 0;
    const int is_not_above = element > not_above ? 0 : kSurelyNotAbove;
    certainties[i] &= static_cast<std::uint8_t>(is_above | is_not_above);
    in_all &= certainties[i];
  }
  return in_all;
}

/// Interpolates between two strips. With a weight of 0 it copies `first` and does not read
/// `second`, because an infinity or a NaN there would turn the result into NaN even when multiplied
/// by 0.
template <typename Real>
HWY_INLINE void mix_strips(const Real* first, const Real* second, Real weight,
                           std::array<Real, kStripWidth>& mixed) {
  if (weight == 0) return void(std::memcpy(mixed.data(), first, sizeof(mixed)));
  for (std::int64_t i = 0; i < kStripWidth; ++i)
    mixed[i] = first[i] * (1 - weight) + second[i] * weight;
}

template <typename Real>
void compare(const StripBand<Real>& given, Real threshold, std::byte* truths, std::int64_t pitch) {
  const StripBand<Real> band = given;
  for (std::int64_t row = 0; row < band.rows; ++row) {
    const Real weight = band.row_weights[row];
    alignas(kCacheLine) std::array<Real, kStripWidth> values;
    mix_strips(band.first_layer, band.first_layer + kStripWidth, weight, values);
    if (band.layer_weight != 0) {
      const std::array<Real, kStripWidth> in_first = values;
      alignas(kCacheLine) std::array<Real, kStripWidth> in_second;
      mix_strips(band.second_layer, band.second_layer + kStripWidth, weight, in_second);
      mix_strips(in_first.data(), in_second.data(), band.layer_weight, values);
    }
    std::byte* HWY_RESTRICT own = truths + row * pitch;
    for (std::int64_t i = 0; i < kStripWidth; ++i)
      own[i] = static_cast<std::byte>(values[i] > threshold);
  }
}

template <typename Real>
ThresholdKernels<Real> select_threshold_kernels() {
  return {narrow_certainties<Real>, compare<Real>};
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

template <typename Real>
ThresholdKernels<Real> threshold_kernels(Target target) {
  return ARGPEAK_DISPATCH(target, select_threshold_kernels<Real>)();
}

template ThresholdKernels<float> threshold_kernels(Target);
template ThresholdKernels<double> threshold_kernels(Target);

}  // namespace argpeak::cpu
#endif
