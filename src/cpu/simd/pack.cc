// Copies elements that have gaps between them into a dense buffer, from which vectors can be
// loaded. Highway compiles this file once for each instruction set.
#include "cpu/simd/pack.h"

#include "core/arithmetic.h"
#include "core/dtype.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/pack.cc"
#include <hwy/foreach_target.h>

#include "cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename T>
HWY_INLINE void pack_each(const std::byte* HWY_RESTRICT source, std::int64_t stride,
                          std::int64_t count, std::byte* HWY_RESTRICT dense) {
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < count; ++i) {
    core::store(dense + i * kWidth<T>, core::load<T>(source + i * stride));
  }
}

template <typename T>
void pack(const std::byte* source, std::int64_t stride, std::int64_t count, std::byte* dense) {
  // The common strides of 2, 3 and 4 elements get cases of their own. pack_each() is inlined with
  // the stride as a constant, which lets the compiler use vector loads and shuffles.
  switch (stride) {
    case 2 * kWidth<T>:
      return pack_each<T>(source, 2 * kWidth<T>, count, dense);
    case 3 * kWidth<T>:
      return pack_each<T>(source, 3 * kWidth<T>, count, dense);
    case 4 * kWidth<T>:
      return pack_each<T>(source, 4 * kWidth<T>, count, dense);
    default:
      return pack_each<T>(source, stride, count, dense);
  }
}

PackKernel select_pack(std::int64_t width) {
  return core::with_width(width, [](auto zero) { return &pack<decltype(zero)>; });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

PackKernel pack_kernel(Target target, std::int64_t width) {
  return ARGPEAK_DISPATCH(target, select_pack)(width);
}

}  // namespace argpeak::cpu
#endif
