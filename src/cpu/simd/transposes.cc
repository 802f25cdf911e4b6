// Transposes between "planes", which are separate runs of adjacent elements, and SIMD vectors that
// hold one element of each plane (transposes.h). Highway compiles this file once for each
// instruction set.
#include "cpu/simd/transposes.h"

#include "core/arithmetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/transposes.cc"
#include <hwy/foreach_target.h>

#include "cpu/simd/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename T>
void into_lanes(const std::byte* planes, std::int64_t stride, std::int64_t length,
                std::byte* vectors) {
  transpose_rows<T>(planes, stride, length, vectors, {kLanes<T> * stride, kVectorBytes<T>});
}

template <typename T>
void out_of_lanes(const std::byte* vectors, std::int64_t length, std::byte* planes,
                  std::int64_t stride) {
#if HWY_TARGET != HWY_SCALAR
  constexpr std::int64_t kSide = kBlockBytes / kWidth<T>;
  for (std::int64_t done = 0; done < length && length >= kSide; done += kSide) {
    const std::int64_t first = std::min(done, length - kSide);
    std::array<Vector<T>, kSide> square;
#pragma GCC unroll 16
    for (std::int64_t i = 0; i < kSide; ++i) {
      prefetch(planes, kLanes<T> * stride + (first + i) * kVectorBytes<T>);
      square[i] = load_vector<T>(vectors + (first + i) * kVectorBytes<T>);
    }
    transpose_blocks<T>(square);
#pragma GCC unroll 16
    for (std::int64_t i = 0; i < kSide; ++i)
      store_blocks(Tag<T>(), square[i], planes + i * stride + first * kWidth<T>,
                   [&](std::int64_t block) { return block * kSide * stride; });
  }
  if (length >= kSide) return;
#endif
  for (std::int64_t i = 0; i < length; ++i) {
#pragma GCC unroll 4
    for (std::int64_t lane = 0; lane < kLanes<T>; ++lane)
      core::store(planes + lane * stride + i * kWidth<T>,
                  core::load<T>(vectors + i * kVectorBytes<T> + lane * kWidth<T>));
  }
}

Transposes select_transposes(std::int64_t width) {
  return core::with_width(width, [](auto zero) {
    return Transposes{into_lanes<decltype(zero)>, out_of_lanes<decltype(zero)>};
  });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

Transposes transposes(Target target, std::int64_t width) {
  return ARGPEAK_DISPATCH(target, select_transposes)(width);
}

}  // namespace argpeak::cpu
#endif
