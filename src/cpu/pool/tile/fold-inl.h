// The fold kernel, which does the comparisons for the general pooling methods. Each lane (element)
// of a SIMD vector works on one window. A tap is one element of a window, and to fold taps is to
// find the best of them. For each vector of windows, the kernel loads every tap in a list, and
// keeps each lane's best element so far in a Leader (comparator-inl.h). It works on kSideBySide
// vectors at once. fold.h describes its arguments.
//
// A position is the small part of an index that is kept in a lane. An origin, shared by all the
// lanes, is added to it when the index is stored.
//
// The Highway SIMD library includes this file once for each instruction set. An ordinary include
// guard would hide every copy but the first, so the macro below is toggled on each inclusion.
#if defined(ARGPEAK_CPU_POOL_TILE_FOLD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_POOL_TILE_FOLD_INL_H
#undef ARGPEAK_CPU_POOL_TILE_FOLD_INL_H
#else
#define ARGPEAK_CPU_POOL_TILE_FOLD_INL_H
#endif

#include <array>
#include <bit>
#include <cassert>

#include "core/arithmetic.h"
#include "cpu/pool/tile/comparator-inl.h"
#include "cpu/pool/tile/fold.h"
#include "cpu/simd/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

template <typename T>
using SideBySide = std::array<Vector<T>, kSideBySide>;

template <typename Index, bool kIsPartial, typename T>
HWY_INLINE void store_indices_at(const SideBySide<T>& positions, const Place* group,
                                 const Place& at, std::byte* indices, std::int64_t origin,
                                 std::int64_t lanes) {
  using Lane = std::make_unsigned_t<T>;
#pragma GCC unroll 4
  for (std::int64_t j = 0; j < kSideBySide; ++j) {
    store_indices<Index, kIsPartial, Lane>(hn::BitCast(Tag<Lane>(), positions[j]),
                                           origin + at.origin + group[j].origin, lanes,
                                           indices + at.indices + group[j].indices);
  }
}

/// The slow, general way to store results, which handles partly filled vectors and indices of any
/// width. It also handles the rule that omits (ignores) NaNs: a window that held nothing but NaNs
/// gets the standard quiet NaN as its value, and -1 as its index.
template <typename T>
HWY_NOINLINE void store_in_general(SideBySide<T>& values, const SideBySide<T>& positions,
                                   const Place* group, const Place& at, const FoldMemory& memory,
                                   std::int64_t lanes, const KeyRule& rule) {
  if (memory.index_width != 0) {
    core::with_width(memory.index_width, [&](auto zero) HWY_ATTR {
      store_indices_at<std::make_unsigned_t<decltype(zero)>, true, T>(
          positions, group, at, memory.indices, memory.origin, lanes);
    });
  }
  for (std::int64_t j = 0; j < kSideBySide; ++j) {
    if (rule.omits_nan && rule.zeros_tie) {
      const auto is_omitted =
          hn::Gt(splat<T>(rule.lowest), VectorKey<T, KeyKind::floating>(rule).encode(values[j]));
      values[j] = hn::IfThenElse(is_omitted, splat<T>(rule.plain_nan), values[j]);
      std::uint64_t omitted =
          memory.index_width != 0 ? bits_of<T>(is_omitted) & UINT64_MAX >> (64 - lanes) : 0;
      for (; omitted != 0; omitted &= omitted - 1) {
        core::store_index(memory.indices + at.indices + group[j].indices +
                              std::countr_zero(omitted) * memory.index_width,
                          memory.index_width, -1);
      }
    }
    store_some(Tag<T>(), values[j], lanes * kWidth<T>, memory.values + at.values + group[j].values);
  }
}

/// Stores only the lanes of `v` that `picking` selects, packed together. It may write garbage after
/// them.
template <typename T>
HWY_INLINE void store_picked(Vector<T> v, [[maybe_unused]] const Picking& picking,
                             std::byte* address) {
#if HWY_TARGET == HWY_SCALAR
  store_vector<T>(v, address);
#else
  const Vector<T> order = load_vector<T>(picking.order.data());
  if constexpr (sizeof(T) >= 4) {
    store_vector<T>(hn::TableLookupLanes(v, hn::IndicesFromVec(Tag<T>(), order)), address);
  } else {
    store_blocks(Tag<T>(), hn::TableLookupBytes(v, order), address,
                 [&](std::int64_t block) { return picking.offsets[block]; });
  }
#endif
}

template <typename Comparator, bool kPositions, bool kFromScratch, bool kEvens>
class Folding {
 public:
  static bool run(const Fold& fold, const FoldMemory& given, const KeyRule& rule) {
    assert(!fold.taps.empty() && fold.groups.size() % kSideBySide == 0);
    const Comparator comparator(rule);
    const FoldMemory memory = given;
    const std::span<const Tap> taps = fold.taps;
    const bool is_plain = fold.lanes == kLanes<T> && (Comparator::kHoldsKeys || !rule.omits_nan);
    auto negative_zeros = hn::FirstN(Tag<T>(), 0);
    for (const Place* group = fold.groups.data(); group != fold.groups.data() + fold.groups.size();
         group += kSideBySide) {
      const Starts starts{group[0].from, group[1].from, group[2].from, group[3].from};
      for (const Place& at : fold.walk) {
        if (!kFromScratch && at.prefetches) {
          for (const std::int64_t offset : fold.fresh)
            for_each([&](auto j) ARGPEAK_INLINE_LAMBDA {
              prefetch(memory.from, starts[j] + at.from + offset + memory.ahead[0]);
            });
        }
        Leaders leaders;
        if (!kFromScratch && at.is_edge) {
          fold_edge(comparator, taps, memory.from + at.from, fold.inside + at.from, starts,
                    leaders);
        } else {
          fold_whole(comparator, taps, memory, at.from, starts, leaders);
        }
        if (kPositions && fold.lane_origins != nullptr) {
          for_each([&](auto j) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
            leaders[j].position = hn::Add(
                leaders[j].position, load_vector<T>(fold.lane_origins + at.lanes + group[j].lanes));
          });
        }
        if (fold.sink != Sink::outputs) {
          store_scratch(leaders, fold, memory, group, at);
          continue;
        }
        if constexpr (!Comparator::kOrdersAll && !kPositions) {
          for_each([&](auto j) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
            negative_zeros = hn::Or(negative_zeros, hn::Eq(leaders[j].held, lowest_keys<T>()));
          });
        }
        store_outputs(comparator, leaders, is_plain, fold, given, memory, group, at, rule);
      }
    }
    return rule.zeros_tie || hn::AllFalse(Tag<T>(), negative_zeros);
  }

 private:
  using T = typename Comparator::T;
  using V = Vector<T>;
  using Leaders = std::array<Leader<Comparator, kPositions>, kSideBySide>;
  using Starts = std::array<std::int64_t, kSideBySide>;

  template <typename Visit>
  static HWY_INLINE void for_each(const Visit& visit) {
    visit(std::integral_constant<std::size_t, 0>());
    visit(std::integral_constant<std::size_t, 1>());
    visit(std::integral_constant<std::size_t, 2>());
    visit(std::integral_constant<std::size_t, 3>());
  }

  static HWY_INLINE V load(const std::byte* address) {
#if HWY_TARGET != HWY_SCALAR
    if constexpr (kEvens)
      return hn::ConcatEven(Tag<T>(), load_vector<T>(address + kVectorBytes<T>),
                            load_vector<T>(address));
#endif
    return load_vector<T>(address);
  }

  static HWY_INLINE void fold_whole(const Comparator& comparator, std::span<const Tap> taps,
                                    const FoldMemory& memory, std::int64_t from,
                                    const Starts& starts, Leaders& leaders) {
    std::array<const std::byte*, kSideBySide> elements;
    for_each([&](auto j)
                 ARGPEAK_INLINE_LAMBDA { elements[j] = opaque(memory.from, from + starts[j]); });
    const auto read = [&](const Tap& tap, auto is_first) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
      const V own = splat<T>(tap.position);
      const std::int64_t offset = tap.offset;
      for_each([&](auto j) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
        const V held =
            kFromScratch ? load(elements[j] + offset) : comparator.hold(load(elements[j] + offset));
        const V position = kFromScratch && kPositions
                               ? hn::Add(own, load(elements[j] + (offset + memory.to_positions)))
                               : own;
        is_first ? leaders[j].start(comparator, held, position)
                 : leaders[j].offer(comparator, held, position);
      });
    };
    read(taps[0], std::true_type());
#pragma GCC unroll 1
    for (const Tap& tap : taps.subspan(1)) read(tap, std::false_type());
  }

  /// Folds vectors in which some lanes have taps in the padding. The mask `inside` tells which, and
  /// such taps are replaced by a value that beats nothing. Each lane's leader starts with that
  /// value too, but with the position of the lane's first real tap. So if no element beats the
  /// starting value, as in a window full of -inf, the index still names a real element.
  static HWY_INLINE void fold_edge(const Comparator& comparator, std::span<const Tap> taps,
                                   const std::byte* from, const std::byte* inside,
                                   const Starts& starts, Leaders& leaders) {
    V first = splat<T>(0);
    for (std::size_t t = taps.size(); kPositions && t-- > 0;)
      first = hn::IfVecThenElse(load(inside + taps[t].column), splat<T>(taps[t].position), first);
    for_each([&](auto j) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
      leaders[j].start(comparator, comparator.padding(), first);
    });
#pragma GCC unroll 1
    for (const Tap& tap : taps) {
      const auto is_inside = hn::MaskFromVec(load(inside + tap.column));
      const V position = splat<T>(tap.position);
      for_each([&](auto j) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
        const V held = comparator.hold(load(from + tap.offset + starts[j]));
        leaders[j].offer(comparator, hn::IfThenElse(is_inside, held, comparator.padding()),
                         position);
      });
    }
  }

  static HWY_INLINE void store_scratch(Leaders& leaders, const Fold& fold, const FoldMemory& memory,
                                       const Place* group, const Place& at) {
    std::byte* held = memory.values + at.values;
    std::byte* positions = kPositions ? memory.indices + at.values : nullptr;
    if (!kEvens && fold.sink == Sink::picked) {
      return for_each([&](auto j) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
        const std::int64_t to = group[j].values;
        store_picked<T>(leaders[j].held, *fold.picking, held + to);
        if constexpr (kPositions)
          store_picked<T>(leaders[j].position, *fold.picking, positions + to);
      });
    }
    if (kPositions && !kEvens && fold.sink == Sink::shifted) {
      for_each([&](auto j) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
        leaders[j].position = hn::Add(leaders[j].position, splat<T>(at.origin + group[j].origin));
      });
    }
    for_each([&](auto j) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
      const std::int64_t to = group[j].values;
      store_vector<T>(leaders[j].held, held + to);
      if constexpr (kPositions) store_vector<T>(leaders[j].position, positions + to);
    });
  }

  /// Stores the leaders' values and indices in the outputs. `memory` and `given` have the same
  /// contents. `memory` is run()'s local copy, which the compiler can keep in registers as long as
  /// its address is never passed on. So store_in_general(), which is not inlined, gets `given`
  /// instead.
  static HWY_INLINE void store_outputs(const Comparator& comparator, const Leaders& leaders,
                                       bool is_plain, const Fold& fold, const FoldMemory& given,
                                       const FoldMemory& memory, const Place* group,
                                       const Place& at, const KeyRule& rule) {
    const auto positions = [&]() HWY_ATTR ARGPEAK_INLINE_LAMBDA -> SideBySide<T> {
      if constexpr (!kPositions) return {splat<T>(0), splat<T>(0), splat<T>(0), splat<T>(0)};
      return {leaders[0].position, leaders[1].position, leaders[2].position, leaders[3].position};
    };
    const std::int64_t width = kPositions ? memory.index_width : 0;
    if (!is_plain || (width > 1 && width != 8 && width != sizeof(T))) {
      SideBySide<T> values;
      for_each([&](auto j) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
        values[j] = comparator.value(leaders[j].held);
      });
      return store_in_general<T>(values, positions(), group, at, given, fold.lanes, rule);
    }
    for_each([&](auto j) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
      const std::int64_t to = at.values + group[j].values;
      prefetch(memory.values, to + memory.ahead[1]);
      store_vector<T>(comparator.value(leaders[j].held), memory.values + to);
    });
    const auto store_as_type = [&](auto index) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
      for_each([&](auto j) HWY_ATTR ARGPEAK_INLINE_LAMBDA {
        for (std::int64_t line = 0; line < kLanes<T> * kWidth<decltype(index)>; line += kCacheLine)
          prefetch(memory.indices, at.indices + group[j].indices + memory.ahead[2] + line);
      });
      store_indices_at<decltype(index), false, T>(positions(), group, at, memory.indices,
                                                  memory.origin, kLanes<T>);
    };
    if (width == 8) {
      store_as_type(std::uint64_t{});
    } else if (width == 1) {
      store_as_type(std::uint8_t{});
    } else if (width == sizeof(T)) {
      store_as_type(std::make_unsigned_t<T>{});
    }
  }
};

template <typename Comparator, bool kPositions, bool kFromScratch>
inline constexpr std::array<FoldKernel, 2> kFolds{
    Folding<Comparator, kPositions, kFromScratch, false>::run,
    Folding<Comparator, kPositions, kFromScratch, HWY_TARGET != HWY_SCALAR>::run};

template <bool kFromScratch>
std::array<FoldKernel, 2> select_folds(const FoldChoice& choice) {
  return core::with_width(choice.rule.width, [&](auto zero) {
    using T = decltype(zero);
    if constexpr (kHasFloatKeys<T>) {
      if (choice.as_floats)
        return choice.with_indices ? kFolds<FloatComparator<T>, true, kFromScratch>
                                   : kFolds<FloatComparator<T>, false, kFromScratch>;
    }
    if (choice.rule.kind == KeyKind::floating)
      return choice.rule.zeros_tie ? kFolds<ElementComparator<T>, true, kFromScratch>
                                   : kFolds<RotatedComparator<T>, false, kFromScratch>;
    return choice.with_indices ? kFolds<IntegerComparator<T>, true, kFromScratch>
                               : kFolds<IntegerComparator<T>, false, kFromScratch>;
  });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
