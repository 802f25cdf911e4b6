// Folds shifted copies of a flat array of keys, in place.
#include <algorithm>
#include <array>

#include "core/arithmetic.h"
#include "cpu/pool/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pool/fold_kernel.cc"
#include <hwy/foreach_target.h>

#include "cpu/key-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

HWY_INLINE void prefetch_some(Upcoming& upcoming) {
  const std::int64_t end = upcoming.next + upcoming.lines * kCacheLine;
  for (; upcoming.next < end; upcoming.next += kCacheLine) prefetch(upcoming.base, upcoming.next);
}

template <typename Key, bool kIndices>
void fold(const Fold& given, std::byte* keys, std::byte* positions, Prefetches& prefetches) {
  using T = typename Key::T;
  using V = Vector<T>;
  constexpr std::int64_t kTogether = HWY_TARGET == HWY_AVX3 || !kIndices ? 8 : 4;
  const Fold step = given;
  Prefetches upcoming = prefetches;
  const auto position_at = [&](const Tap& tap, std::int64_t at) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
    const V own = splat<T>(tap.position);
    return tap.is_folded ? hn::Add(own, load_vector<T>(positions + tap.offset + at)) : own;
  };

  for (std::int64_t done = 0; done < step.bytes; done += kTogether * kVectorBytes<T>) {
    if (done % kOverrun == 0) {
      prefetch_some(upcoming[0]);
      prefetch_some(upcoming[1]);
      if (kIndices) prefetch_some(upcoming[2]);
    }
    std::array<V, kTogether> best;
    std::array<V, kTogether> where;
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < kTogether; ++i) {
      const std::int64_t at = done + i * kVectorBytes<T>;
      best[i] = load_vector<T>(keys + step.taps[0].offset + at);
      if constexpr (kIndices) where[i] = position_at(step.taps[0], at);
    }
    for (const Tap& tap : step.taps.subspan(1)) {
#pragma GCC unroll 8
      for (std::int64_t i = 0; i < kTogether; ++i) {
        const std::int64_t at = done + i * kVectorBytes<T>;
        const V candidate = load_vector<T>(keys + tap.offset + at);
        if constexpr (kIndices)
          where[i] =
              hn::IfThenElse(Key::greater(candidate, best[i]), position_at(tap, at), where[i]);
        best[i] = Key::larger(candidate, best[i]);
      }
    }
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < kTogether; ++i) {
      const std::int64_t at = step.to + done + i * kVectorBytes<T>;
      store_vector<T>(best[i], keys + at);
      if constexpr (kIndices) store_vector<T>(where[i], positions + at);
    }
  }
  prefetches = upcoming;
}

FoldKernel select_fold(std::int64_t width, bool as_floats, bool with_indices) {
  KeyRule integers{};
  integers.width = static_cast<std::int8_t>(width);
  return with_key(integers, as_floats, [&](auto identity) -> FoldKernel {
    using Key = typename decltype(identity)::type;
    if constexpr (Key::kKind == KeyKind::integer || !Key::kOrdersAll)
      return with_indices ? &fold<Key, true> : &fold<Key, false>;
    return nullptr;
  });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

FoldKernel fold_kernel(Target target, std::int64_t width, bool as_floats, bool with_indices) {
  return ARGPEAK_DISPATCH(target, select_fold)(width, as_floats, with_indices);
}

}  // namespace argpeak::cpu
#endif
