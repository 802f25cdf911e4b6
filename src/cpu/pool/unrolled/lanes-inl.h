// The types, shuffles and stores that the unrolled pooling kernels share. Those kernels are
// compiled for fixed window sizes, and unrolled.cc chooses among them.
//
// A lane is one element of a SIMD vector. Each lane works on one window. A window's winner is its
// best element: the largest for max pooling, the smallest for min pooling. A position is the small
// part of an index that is kept in a lane. An origin, shared by all the lanes, is added to it when
// the index is stored.
//
// The Highway SIMD library includes this file once for each instruction set. An ordinary include
// guard would hide every copy but the first, so the macro below is toggled on each inclusion.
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

/// Returns the even-numbered lanes of `low` followed by those of `high` or, with kOdd, the
/// odd-numbered ones. On AVX2 the shuffle works within each 128-bit half, which is cheaper but
/// leaves the lanes out of order. The caller corrects the order once, at the end, with reordered().
template <bool kOdd>
HWY_INLINE V every_second(V low, V high) {
#if HWY_TARGET == HWY_AVX2
  return V{_mm256_castps_si256(_mm256_shuffle_ps(
      _mm256_castsi256_ps(low.raw), _mm256_castsi256_ps(high.raw), kOdd ? 0xDD : 0x88))};
#else
  return kOdd ? hn::ConcatOdd(Tag<T>(), high, low) : hn::ConcatEven(Tag<T>(), high, low);
#endif
}

/// Corrects the order of the lanes that every_second() leaves on AVX2, and does nothing elsewhere.
/// kStride is the number of input vectors from which `v` was drawn: 2 after one round of
/// every_second(), and 4 after two rounds.
template <std::int64_t kStride>
HWY_INLINE V reordered(V v) {
#if HWY_TARGET == HWY_AVX2
  if (kStride == 2) return V{_mm256_permute4x64_epi64(v.raw, 0xD8)};
  if (kStride == 4)
    return V{_mm256_permutevar8x32_epi32(v.raw, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))};
#endif
  return v;
}

/// How far ahead of its stores a kernel prefetches the outputs, so that the cache lines arrive
/// before they are written: kResultsAhead entries in the indices, and kValueBytesAhead bytes in the
/// values. For float32 values the two distances are the same number of results.
inline constexpr std::int64_t kResultsAhead = 256;
inline constexpr std::int64_t kValueBytesAhead = 1024;

/// Stores vectors of winners in the job's values output and, with kIndices, their indices in the
/// indices output. Each store also prefetches the memory `ahead` bytes further on, with one
/// distance for each output. With kIsPartial, only the first `count` lanes are stored.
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

/// Detects results that the processor's float maximum instruction may have got wrong, so that the
/// caller can pool those windows again exactly. On Arm that instruction returns a NaN operand
/// without raising the invalid-operation flag, so watch() tests each winner for NaN, which does
/// raise it. On other processors the instruction treats -0 and +0 as equal, so a window whose
/// winner is -0 may also hold a +0 that should have won. are_sure() then returns false, unless the
/// rule lets the two zeros tie.
class ZeroWatch {
 public:
  HWY_INLINE ZeroWatch() : least_(hn::Zero(Tag<T>())) {}

  HWY_INLINE void watch(V held) {
    Comparator::notice_nan(held);
    // The bits of -0 are those of the lowest integer. So the integer minimum of all the winners
    // equals that integer exactly if one of them was -0.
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
