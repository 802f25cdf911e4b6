// Reads a row so that each vector has one tap of consecutive windows.
// Highway includes this once for each target, so it has a toggle in place of a guard.
#if defined(ARGPEAK_CPU_POOL_PHASES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_POOL_PHASES_INL_H
#undef ARGPEAK_CPU_POOL_PHASES_INL_H
#else
#define ARGPEAK_CPU_POOL_PHASES_INL_H
#endif

#include <algorithm>
#include <array>

#include "core/arithmetic.h"
#include "cpu/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// Vector p gets the elements p, p + kPhases, ... A lookahead of 0 prefetches nothing.
template <typename T, std::size_t kPhases>
HWY_INLINE std::array<Vector<T>, kPhases> load_phases(const std::byte* address,
                                                      std::int64_t lookahead) {
  if constexpr (kPhases == 1) {
    if (!__builtin_constant_p(lookahead) || lookahead != 0) prefetch(address, lookahead);
    return {load_vector<T>(address)};
  } else {
    const auto low = load_phases<T, kPhases / 2>(address, lookahead);
    const auto high =
        load_phases<T, kPhases / 2>(address + kPhases / 2 * kVectorBytes<T>, lookahead);
    std::array<Vector<T>, kPhases> phases;
    for (std::size_t i = 0; i < kPhases / 2; ++i) {
#if HWY_TARGET == HWY_SCALAR
      phases[i] = low[i];
      phases[i + kPhases / 2] = high[i];
#else
      phases[i] = hn::ConcatEven(Tag<T>(), high[i], low[i]);
      phases[i + kPhases / 2] = hn::ConcatOdd(Tag<T>(), high[i], low[i]);
#endif
    }
    return phases;
  }
}

/// The lanes whose numbers, counted from `first`, are in the range.
template <typename T>
HWY_INLINE hn::Mask<Tag<T>> lanes_within(core::Range range, std::int64_t first) {
  const auto begin =
      static_cast<std::size_t>(std::clamp<std::int64_t>(range.begin - first, 0, kLanes<T>));
  const auto end =
      static_cast<std::size_t>(std::clamp<std::int64_t>(range.end - first, 0, kLanes<T>));
  return hn::AndNot(hn::FirstN(Tag<T>(), begin), hn::FirstN(Tag<T>(), end));
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
