// Loads pooling indices of 1, 2, 4 or 8 bytes into a SIMD vector of 32-bit integers, so that the
// unpooling kernels can do all their arithmetic in one width.
//
// The Highway SIMD library includes this file once for each instruction set. An ordinary include
// guard would hide every copy but the first, so the macro below is toggled on each inclusion.
#if defined(ARGPEAK_CPU_UNPOOL_INDICES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_UNPOOL_INDICES_INL_H
#undef ARGPEAK_CPU_UNPOOL_INDICES_INL_H
#else
#define ARGPEAK_CPU_UNPOOL_INDICES_INL_H
#endif

#include "cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

using Int32s = Vector<std::int32_t>;

/// Loads a vector of indices. Simply truncating a 64-bit index could turn an invalid one, such as
/// 2^32 + 5, into a valid one. So an index that does not fit a signed 32-bit integer is replaced by
/// kNowhere, which lies in no window, because the callers accept only jobs whose valid indices are
/// below 2^30.
template <typename Index>
HWY_INLINE Int32s load_indices(const std::byte* address) {
  const Tag<std::int32_t> d;
  constexpr std::int32_t kNowhere = INT32_MAX - 1;
  if constexpr (sizeof(Index) == 8) {
#if HWY_TARGET == HWY_SCALAR
    const Int32s low = load_as(d, address);
    const Int32s high = load_as(d, address + 4);
#else
    const Int32s first = load_as(d, address);
    const Int32s second = load_as(d, address + kVectorBytes<std::int32_t>);
    const Int32s low = hn::ConcatEven(d, second, first);
    const Int32s high = hn::ConcatOdd(d, second, first);
#endif
    return hn::IfThenElse(hn::Eq(high, hn::BroadcastSignBit(low)), low, hn::Set(d, kNowhere));
  } else if constexpr (sizeof(Index) == 4) {
    return load_as(d, address);
  } else {
    return hn::PromoteTo(d, load_as(hn::Rebind<Index, decltype(d)>(), address));
  }
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
