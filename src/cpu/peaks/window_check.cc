// Checks whether a candidate for a peak, called the centre, beats every element in a box around it.
// The box is read from the input, row by row. A key is an integer made from an element so that the
// better element has the larger key (core/key.h). Of two equal keys, the one with the lower ordinal
// (its rank in the order for ties) wins.
//
// SIMD code finds the elements whose keys are at least the centre's. Scalar code then decides, by
// key and ordinal, whether one of those really beats the centre. A lane is one element of a SIMD
// vector.
#include "cpu/peaks/window_check.h"

#include <algorithm>
#include <bit>
#include <cassert>

#include "core/arithmetic.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/peaks/window_check.cc"
#include <hwy/foreach_target.h>

#include "cpu/keys/key-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// Prefetches every element of a box that has at most kMostPrefetched. It is called when a row's
/// elements lie far apart, so that each may be in a different cache line. Asking for them all at
/// once lets the cache misses overlap in time.
HWY_INLINE void prefetch_if_small(const Neighbourhood& around) {
  const auto& [outer, middle, inner] = around.sides;
  constexpr std::int64_t kMostPrefetched = 128;
  if (outer.length * middle.length * inner.length > kMostPrefetched) return;
  for (std::int64_t z = 0; z < outer.length; ++z) {
    for (std::int64_t y = 0; y < middle.length; ++y) {
      for (std::int64_t x = 0; x < inner.length; ++x)
        prefetch(around.corner, z * outer.step + y * middle.step + x * inner.step);
    }
  }
}

template <typename Key>
bool is_unbeaten(const KeyRule& rule, const Neighbourhood& around, std::int64_t centre) {
  using T = typename Key::T;
  const Key key(rule);
  const core::ScalarKey<T> scalar(rule);
  const Neighbourhood::Side& outer = around.sides[0];
  const Neighbourhood::Side& middle = around.sides[1];
  const Neighbourhood::Side& inner = around.sides[2];
  assert(outer.step >= 0 && middle.step >= 0 && inner.step >= 0);
  // A vector loaded from a row may also hold other channels' elements, and `own_lanes` has a bit
  // for each lane that does belong to the row. That is every lane if the row's elements are
  // adjacent, and every third lane for three interleaved channels, for example. If they are too far
  // apart for vectors to help, `own_lanes` is 0, and the row is read one element at a time.
  const std::int64_t spacing = inner.step / kWidth<T>;
  std::uint64_t own_lanes = spacing == 1 ? UINT64_MAX >> (64 - kLanes<T>) : 0;
  for (std::int64_t lane = 0; spacing > 1 && 2 * spacing <= kLanes<T> && lane < kLanes<T>;
       lane += spacing)
    own_lanes |= std::uint64_t{1} << lane;
  if (inner.step % kWidth<T> != 0) own_lanes = 0;
  const std::int64_t in_vector = std::popcount(own_lanes);
  if (own_lanes == 0) prefetch_if_small(around);
  const auto is_beaten_in = [&](const std::byte* row, std::int64_t ordinal) ARGPEAK_INLINE_LAMBDA {
    const auto wins = [&](std::int64_t i) {
      const T other = scalar.encode(Key::kKind, core::load<T>(row + i * inner.step));
      return other > centre || (other == centre && ordinal + i * inner.ordinal_step < 0);
    };
    std::int64_t i = 0;
    for (; own_lanes != 0 && i < inner.length; i += in_vector) {
      if (around.end - row < i * inner.step + kVectorBytes<T>) break;
      const Vector<T> others = key.encode(load_vector<T>(row + i * inner.step));
      const std::int64_t lanes = std::min((inner.length - i) * spacing, kLanes<T>);
      std::uint64_t neighbours = ~bits_of<T>(Key::greater(splat<T>(centre), others)) & own_lanes &
                                 UINT64_MAX >> (64 - lanes);
      for (; neighbours != 0; neighbours &= neighbours - 1) {
        // (neighbours - 1) & ~neighbours selects the lanes below the lowest set bit. Counting the
        // row's own lanes among them converts that bit's lane into an element's number, counted
        // from i.
        if (wins(i + std::popcount(own_lanes & (neighbours - 1) & ~neighbours))) return true;
      }
    }
    for (; i < inner.length; ++i) {
      if (wins(i)) return true;
    }
    return false;
  };
  for (std::int64_t z = 0; z < outer.length; ++z) {
    for (std::int64_t y = 0; y < middle.length; ++y) {
      if (is_beaten_in(around.corner + z * outer.step + y * middle.step,
                       around.ordinal + z * outer.ordinal_step + y * middle.ordinal_step)) {
        return false;
      }
    }
  }
  return true;
}

WindowCheck select_window_check(const KeyRule& rule) {
  return with_key(rule, false, [](auto identity) -> WindowCheck {
    using Key = typename decltype(identity)::type;
    if constexpr (Key::kOrdersAll) return &is_unbeaten<Key>;
    return nullptr;
  });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

WindowCheck window_check(Target target, const core::KeyRule& rule) {
  return ARGPEAK_DISPATCH(target, select_window_check)(rule);
}

}  // namespace argpeak::cpu
#endif
