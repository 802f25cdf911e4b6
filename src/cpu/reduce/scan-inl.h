// What the reduction kernels share: the running winners of a SIMD vector, and the code that picks a
// kernel's template arguments. Highway includes this file once for each instruction set, so it has
// a toggle in place of an include guard.
//
// A "lane" is one slot of a vector, and follows one sequence of elements. A Key type turns elements
// into "keys" (keys/key-inl.h), and a lane's "winner" is its element with the largest key so far. A
// "side" is one order of comparison: kSides is 2 when the maximum and the minimum are found
// together. "Truths" are the bytes of the `where` mask.
#if defined(ARGPEAK_CPU_REDUCE_SCAN_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_REDUCE_SCAN_INL_H
#undef ARGPEAK_CPU_REDUCE_SCAN_INL_H
#else
#define ARGPEAK_CPU_REDUCE_SCAN_INL_H
#endif

#include <array>
#include <type_traits>

#include "cpu/keys/key-inl.h"
#include "cpu/keys/mask-inl.h"
#include "cpu/reduce/scan.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// Wraps a key type to select the version of a kernel that applies the `where` mask as it loads.
template <typename Key>
struct Masked : Key {
  HWY_INLINE explicit Masked(const KeyRule& rule) : Key(rule) {}
};

template <typename Key>
inline constexpr bool kIsMasked = false;
template <typename Key>
inline constexpr bool kIsMasked<Masked<Key>> = true;

/// Loads vectors of elements for a kernel that has no mask. The `truths` arguments, which give the
/// elements' offset in the mask, are used only by the specialisation below. Here they are ignored,
/// so the compiler drops the kernel's work of computing them.
template <typename Key>
struct Loader {
  using T = typename Key::T;

  HWY_INLINE explicit Loader(const BlockMask& /*mask*/) {}
  HWY_INLINE Vector<T> load(const std::byte* data, std::int64_t /*truths*/) const {
    return load_vector<T>(data);
  }
  HWY_INLINE void prefetch_truths(std::int64_t /*truths*/) const {}
};

template <typename Key>
struct Loader<Masked<Key>> {
  using T = typename Key::T;

  HWY_INLINE explicit Loader(const BlockMask& given) : blender(*given.blender), mask(given.data) {}
  HWY_INLINE Vector<T> load(const std::byte* data, std::int64_t truths) const {
    return blender.blend(load_vector<T>(data), mask + truths);
  }
  HWY_INLINE void prefetch_truths(std::int64_t truths) const { prefetch(mask, truths); }

  VectorBlender<T> blender;
  const std::byte* mask;
};

/// Converts bytes to elements. `bytes` must not be negative, so that the division is a plain shift.
template <typename T>
HWY_INLINE std::int64_t elements_in(std::int64_t bytes) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(bytes) / sizeof(T));
}

/// Tells whether the positions from 0 to steps - 1 fit an unsigned integer as wide as T. Wider
/// types than 16 bits always do, because the size of a block of input is limited.
template <typename T>
constexpr bool can_count_steps(std::int64_t steps) {
  return sizeof(T) > 2 || steps <= (sizeof(T) == 1 ? 256 : 65536);
}

/// The best key so far in each lane of a vector and, with kIndices, the position where it was
/// found.
template <typename Key, bool kIndices, std::size_t kSides>
class LaneWinners {
 public:
  using T = typename Key::T;
  using V = Vector<T>;

  /// Starts each lane at the lowest possible key and at `first_position`. If no element beats that
  /// key, all the lane's elements tie with it, so the first position is the right answer.
  HWY_INLINE void start(V first_position) {
    for (std::size_t side = 0; side < kSides; ++side) {
      keys_[side] = Key::lowest();
      positions_[side] = first_position;
    }
  }

  /// Makes the first vector of elements, `bits`, the winners. The effect is that of start(position)
  /// followed by offer(key, bits, position), in fewer instructions.
  HWY_INLINE void start(const Key& key, V bits, V position) {
    for (std::size_t side = 0; side < kSides; ++side) {
      const V candidate = key.for_side(side, key.encode(bits));
      keys_[side] = kIndices ? key.capped(candidate) : candidate;
      if (!Key::kOrdersAll) keys_[side] = Key::larger(keys_[side], Key::lowest());
      positions_[side] = position;
    }
  }

  HWY_INLINE V key(std::size_t side) const { return keys_[side]; }
  HWY_INLINE V position(std::size_t side) const { return positions_[side]; }

  /// Compares a vector of elements with the winners. Of equal keys, the one offered first stays.
  /// kRises promises that positions never decrease from call to call, which lets AVX2 use a maximum
  /// in place of a slower blend.
  template <bool kRises = true>
  HWY_INLINE void offer(const Key& key, V bits, V position) {
    const V encoded = key.encode(bits);
    for (std::size_t side = 0; side < kSides; ++side) {
      V candidate = key.for_side(side, encoded);
      if constexpr (kIndices) {
        candidate = key.capped(candidate);
        const auto wins = Key::greater(candidate, keys_[side]);
        if constexpr (kRises && HWY_TARGET == HWY_AVX2) {  // A blend is 3 micro-ops on Intel.
          const Tag<std::conditional_t<sizeof(T) == 8, std::uint32_t, std::make_unsigned_t<T>>> u;
          positions_[side] =
              hn::BitCast(Tag<T>(), hn::Max(hn::BitCast(u, hn::IfThenElseZero(wins, position)),
                                            hn::BitCast(u, positions_[side])));
        } else {
          positions_[side] = hn::IfThenElse(wins, position, positions_[side]);
        }
      }
      keys_[side] = Key::larger(candidate, keys_[side]);
    }
  }

  HWY_INLINE void shift(V steps) {
    for (std::size_t side = 0; kIndices && side < kSides; ++side)
      positions_[side] = hn::Add(positions_[side], steps);
  }

  /// Takes the other's winner in the lanes where it is strictly better.
  HWY_INLINE void merge(const LaneWinners& other) {
    for (std::size_t side = 0; side < kSides; ++side) {
      if constexpr (kIndices)
        positions_[side] = hn::IfThenElse(Key::greater(other.keys_[side], keys_[side]),
                                          other.positions_[side], positions_[side]);
      keys_[side] = Key::larger(other.keys_[side], keys_[side]);
    }
  }

  /// Like merge(), but of two equal keys the one with the lower position wins.
  HWY_INLINE void merge_by_position(const LaneWinners& other) {
    const V sign = sizeof(T) < 4 ? lowest_keys<T>() : splat<T>(0);
    for (std::size_t side = 0; kIndices && side < kSides; ++side) {
      const auto is_earlier =
          hn::Gt(hn::Xor(positions_[side], sign), hn::Xor(other.positions_[side], sign));
      positions_[side] =
          hn::IfThenElse(hn::And(Key::equal(other.keys_[side], keys_[side]), is_earlier),
                         other.positions_[side], positions_[side]);
    }
    merge(other);
  }

  HWY_INLINE void load(const Winners& winners, std::int64_t lane) {
    for (std::size_t side = 0; side < kSides; ++side) {
      keys_[side] = load_vector<T>(winners.keys[side] + lane * kWidth<T>);
      if (kIndices) positions_[side] = load_vector<T>(winners.positions[side] + lane * kWidth<T>);
    }
  }

  HWY_INLINE void store(const Winners& winners, std::int64_t lane) const {
    for (std::size_t side = 0; side < kSides; ++side) {
      Key::notice_nan(keys_[side]);
      store_vector<T>(keys_[side], winners.keys[side] + lane * kWidth<T>);
      if (kIndices) store_vector<T>(positions_[side], winners.positions[side] + lane * kWidth<T>);
    }
  }

 private:
  std::array<V, kSides> keys_;
  std::array<V, kSides> positions_;
};

/// Prefetches the memory for the results of one vector of lanes, starting at `lane`.
template <typename T, bool kIndices>
HWY_INLINE void prefetch_results(const Destinations& to, std::int64_t lane) {
  if (to.values != nullptr) prefetch(to.values, lane * kWidth<T>);
  if (!kIndices || to.indices == nullptr) return;
#pragma GCC unroll 8
  for (std::int64_t i = 0; i < kLanes<T>; i += kCacheLine / 8)
    prefetch(to.indices, (lane + i) * to.index_width);
}

template <template <typename, bool, std::size_t> class Scan, bool kCanReadMask = false>
ScanKernel select_scan(const ScanChoice& choice) {
  const core::Returns returns = choice.returns;
  return with_key(choice.rule, choice.as_floats, [&](auto identity) -> ScanKernel {
    using Key = typename decltype(identity)::type;
    const bool indices = core::has_indices(returns);
    if constexpr (kCanReadMask && HWY_TARGET == HWY_AVX3 && !Key::kOrdersAll &&
                  sizeof(typename Key::T) == 4) {
      // FloatKey<T, true> is a key for max alone, which skips the instruction that adjusts each
      // element's sign for the other orders. Without a mask, AVX-512 gains too little from that to
      // have its own kernel (see with_key() in key-inl.h). With a mask to apply as well, the saving
      // is worth an extra kernel.
      using Max = Masked<FloatKey<typename Key::T, true>>;
      if (choice.reads_mask && choice.rule.flip == 0 && choice.rule.keep == -1)
        return indices ? &Scan<Max, true, 1>::run : &Scan<Max, false, 1>::run;
    }
    if constexpr (kCanReadMask && Key::kKind == KeyKind::floating && sizeof(typename Key::T) > 1) {
      if (choice.reads_mask)
        return indices ? &Scan<Masked<Key>, true, 1>::run : &Scan<Masked<Key>, false, 1>::run;
    }
    if constexpr (Key::kKind != KeyKind::magnitude) {
      if (core::side_count(returns) == 2) {
        return indices ? &Scan<Key, true, 2>::run : &Scan<Key, false, 2>::run;
      }
    }
    return indices ? &Scan<Key, true, 1>::run : &Scan<Key, false, 1>::run;
  });
}

/// Like select_scan(), for a kernel that is only useful with vectors. Such a kernel is not compiled
/// for the scalar instruction set, where this returns null and choice.cc never asks for the kernel.
template <template <typename, bool, std::size_t> class Scan, bool kCanReadMask = false>
ScanKernel select_vector_scan([[maybe_unused]] const ScanChoice& choice) {
#if HWY_TARGET == HWY_SCALAR
  return nullptr;
#else
  return select_scan<Scan, kCanReadMask>(choice);
#endif
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
