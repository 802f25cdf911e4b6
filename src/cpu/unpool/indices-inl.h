// Reads indices of any width into 32-bit lanes.
// Highway includes this once for each target, so it has a toggle in place of a guard.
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

/// Loads a vector of indices. A 64-bit index that does not fit 32 bits is replaced by one that no
/// window has, so that cutting it cannot make it pass for a good one.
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
