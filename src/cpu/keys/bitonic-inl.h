// A bitonic sorting network on SIMD vectors. It sorts each vector, and then merges sorted runs in
// pairs until one run is left. No branch depends on the numbers, so it is quick for short lists. A
// "lane" is one slot of a vector.
//
// Highway includes this file once for each instruction set, so it has a toggle in place of an
// include guard.
#if defined(ARGPEAK_CPU_BITONIC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_BITONIC_INL_H
#undef ARGPEAK_CPU_BITONIC_INL_H
#else
#define ARGPEAK_CPU_BITONIC_INL_H
#endif

#include <bit>
#include <limits>

#include "core/arithmetic.h"
#include "cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename T>
class Bitonic {
 public:
  /// Sorts in ascending order. It reads and writes whole vectors, so `numbers` needs room up to the
  /// next multiple of a vector.
  static HWY_NOINLINE void sort(T* numbers, std::int64_t count) {
    const Tag<T> d;
    const std::int64_t end = core::round_up(count, kLanes<T>);
    for (std::int64_t i = 0; i < end; i += kLanes<T>) {
      const auto is_own = hn::Gt(splat<T>(count - i), hn::Iota(d, 0));
      const V v = hn::IfThenElse(is_own, hn::LoadU(d, numbers + i),
                                 splat<T>(std::numeric_limits<T>::max()));
      hn::StoreU(sort_lanes<kLanes<T>>(v), d, numbers + i);
    }
    for (std::int64_t run = kLanes<T>; run < end; run *= 2) {
      exchange_vectors<true>(numbers, end, run);
      for (std::int64_t apart = run / 2; apart >= kLanes<T>; apart /= 2)
        exchange_vectors<false>(numbers, end, apart);
      for (std::int64_t i = 0; i < end; i += kLanes<T>)
        hn::StoreU(merge_lanes<kLanes<T> / 2>(hn::LoadU(d, numbers + i)), d, numbers + i);
    }
  }

 private:
  using V = Vector<T>;

  /// Compares each lane i with lane i ^ kPartner. The higher lane of each pair gets the larger
  /// number.
  template <std::uint64_t kPartner>
  static HWY_INLINE V exchange_lanes(V v) {
    const V lane = hn::Iota(Tag<T>(), 0);
    const V other =
        hn::TableLookupLanes(v, hn::IndicesFromVec(Tag<T>(), hn::Xor(lane, splat<T>(kPartner))));
    return hn::IfThenElse(hn::TestBit(lane, splat<T>(std::bit_floor(kPartner))),
                          larger_lanes(v, other), smaller_lanes(v, other));
  }

  template <std::uint64_t kApart>
  static HWY_INLINE V merge_lanes(V v) {
    if constexpr (kApart > 0) v = merge_lanes<kApart / 2>(exchange_lanes<kApart>(v));
    return v;
  }

  template <std::uint64_t kRun>
  static HWY_INLINE V sort_lanes(V v) {
    if constexpr (kRun > 1)
      v = merge_lanes<kRun / 4>(exchange_lanes<kRun - 1>(sort_lanes<kRun / 2>(v)));
    return v;
  }

  /// One stage of the network. The numbers are seen as pairs of neighbouring runs, each `apart`
  /// long. Number i of the later run is compared with number i of the earlier run or, with
  /// kMirrors, the later run's vector is reversed and compared with the vector equally far from the
  /// earlier run's end. The larger number always goes to the later run. Numbers beyond `end` can
  /// therefore be left out, as if they were the largest possible, so the length need not be a power
  /// of two.
  template <bool kMirrors>
  static HWY_INLINE void exchange_vectors(T* numbers, std::int64_t end, std::int64_t apart) {
    const Tag<T> d;
    for (std::int64_t high = apart; high < end; high = (high + kLanes<T>) | apart) {
      const std::int64_t low = high ^ (kMirrors ? 2 * apart - kLanes<T> : apart);
      const V a = hn::LoadU(d, numbers + low);
      const V b =
          kMirrors ? hn::Reverse(d, hn::LoadU(d, numbers + high)) : hn::LoadU(d, numbers + high);
      hn::StoreU(smaller_lanes(a, b), d, numbers + low);
      hn::StoreU(larger_lanes(a, b), d, numbers + high);
    }
  }
};

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
