// The types, shuffles and stores that the unrolled pooling kernels share.
//
// Highway includes this once for each target, so it has a toggle in place of a guard.
#if defined(ARGPEAK_CPU_POOL_UNROLLED_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_POOL_UNROLLED_LANES_INL_H
#undef ARGPEAK_CPU_POOL_UNROLLED_LANES_INL_H
#else
#define ARGPEAK_CPU_POOL_UNROLLED_LANES_INL_H
#endif

#include "cpu/pool/job.h"
#include "cpu/pool/tile/comparator-inl.h"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE::unrolled {

using T = std::int32_t;
using V = Vector<T>;
using Comparator = FloatComparator<T>;
inline constexpr std::int64_t kCount = kLanes<T>;
/// Only AVX-512 loads and stores part of a vector as cheaply as all of it.
inline constexpr bool kHasMasks = HWY_TARGET == HWY_AVX3;

/// Returns the even lanes of two vectors or, with kOdd, the odd ones. On AVX2 it shuffles only
/// within each 128-bit half, which is cheaper but leaves the lanes out of order until reordered()
/// is called.
template <bool kOdd>
HWY_INLINE V every_second(V low, V high) {
#if HWY_TARGET == HWY_AVX2
  return V{_mm256_castps_si256(_mm256_shuffle_ps(
      _mm256_castsi256_ps(low.raw), _mm256_castsi256_ps(high.raw), kOdd ? 0xDD : 0x88))};
#else
  return kOdd ? hn::ConcatOdd(Tag<T>(), high, low) : hn::ConcatEven(Tag<T>(), high, low);
#endif
}

/// Puts the lanes back in order, after every_second() has been used to make kStride vectors into
/// one.
template <std::int64_t kStride>
HWY_INLINE V reordered(V v) {
#if HWY_TARGET == HWY_AVX2
  if (kStride == 2) return V{_mm256_permute4x64_epi64(v.raw, 0xD8)};
  if (kStride == 4)
    return V{_mm256_permutevar8x32_epi32(v.raw, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))};
#endif
  return v;
}

/// Stores vectors of winners and their indices, and prefetches the outputs `ahead` bytes further
/// on. With kIsPartial, it stores only the first `count` lanes.
template <typename Lane, bool kIndices, bool kIsPartial>
class Writer {
 public:
  using Offsets = std::array<std::int64_t, 2>;

  HWY_INLINE Writer(const PoolJob& job, std::int64_t count, const Offsets& ahead)
      : values_(job.outputs[0].data()),
        indices_(job.outputs[1].data()),
        index_width_(job.index_width()),
        count_(kIsPartial ? count : kLanes<Lane>),
        ahead_(ahead) {}

  HWY_INLINE void write(Vector<Lane> values, Vector<Lane> positions, std::int64_t origin,
                        const Offsets& to) const {
    prefetch(values_, to[0] + ahead_[0]);
    store_some(Tag<Lane>(), values, count_ * kWidth<Lane>, values_ + to[0]);
    if constexpr (kIndices) {
      using Position = std::make_unsigned_t<Lane>;
      const auto store = [&](auto index) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
#pragma GCC unroll 8
        for (std::int64_t line = 0; line < kLanes<Lane> * kWidth<decltype(index)>;
             line += kCacheLine)
          prefetch(indices_, to[1] + ahead_[1] + line);
        store_indices<decltype(index), kIsPartial, Position>(
            hn::BitCast(Tag<Position>(), positions), origin, count_, indices_ + to[1]);
      };
      if (index_width_ == 8) return store(std::uint64_t{});
      index_width_ == 4 ? store(std::uint32_t{}) : store(std::uint8_t{});
    }
  }

 private:
  std::byte* values_;
  std::byte* indices_;
  std::int64_t index_width_;
  std::int64_t count_;
  Offsets ahead_;
};

/// Watches the winners for cases that the float maximum instruction may have got wrong. On Arm it
/// passes a NaN on without raising a flag, so that must be looked for. Elsewhere it treats the
/// zeros as equal, so a winning -0 may have hidden a +0.
class ZeroWatch {
 public:
  HWY_INLINE ZeroWatch() : least_(hn::Zero(Tag<T>())) {}

  HWY_INLINE void watch(V held) {
    Comparator::notice_nan(held);
    // Read as an integer, -0 is the lowest of all floats, so the minimum shows whether one was
    // seen.
    if constexpr (!FloatUnit::kMaxPassesNanOn) least_ = hn::Min(least_, held);
  }
  HWY_INLINE bool are_sure(const KeyRule& rule) const {
    return rule.zeros_tie || hn::AllFalse(Tag<T>(), hn::Eq(least_, lowest_keys<T>()));
  }

 private:
  V least_;
};

}  // namespace argpeak::cpu::HWY_NAMESPACE::unrolled
HWY_AFTER_NAMESPACE();
#endif

#endif
