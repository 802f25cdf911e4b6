// Merges and converts the best elements ("winners") that a reduction kernel has found, one for each
// of its "lanes". winner_kernels.h describes each function. A "key" is an integer that ranks an
// element (core/key.h), and a "set" is the elements that give one result.
//
// Most of these functions are plain loops, because the compiler vectorises their mix of integer
// widths well. The file is compiled once for each instruction set.
#include "cpu/reduce/winner_kernels.h"

#include <algorithm>
#include <limits>
#include <type_traits>

#include "core/arithmetic.h"
#include "core/dtype.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce/winner_kernels.cc"
#include <hwy/foreach_target.h>

#include "cpu/keys/key-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

using core::load;
using core::store;

template <typename T, typename Position>
void merge_with_ordinals(const std::byte* HWY_RESTRICT keys, const Positions ordinals,
                         std::int64_t lanes, std::byte* HWY_RESTRICT best_keys,
                         std::byte* HWY_RESTRICT best_ordinals) {
  const auto* HWY_RESTRICT positions = static_cast<const std::byte*>(ordinals.data);
  for (std::int64_t i = 0; i < lanes; ++i) {
    const T key = load<T>(keys + i * kWidth<T>);
    const T best = load<T>(best_keys + i * kWidth<T>);
    const auto position =
        static_cast<std::int64_t>(load<Position>(positions + i * kWidth<Position>));
    const std::int64_t ordinal = ordinals.base + ordinals.factor * position;
    const auto best_ordinal = load<std::int64_t>(best_ordinals + i * 8);
    const std::int64_t if_not_better = key == best ? std::min(ordinal, best_ordinal) : best_ordinal;
    store(best_ordinals + i * 8, key > best ? ordinal : if_not_better);
    store(best_keys + i * kWidth<T>, std::max(key, best));
  }
}

template <typename T>
void merge(const std::byte* HWY_RESTRICT keys, const Positions& ordinals, std::int64_t lanes,
           std::byte* HWY_RESTRICT best_keys, std::byte* best_ordinals) {
  if (best_ordinals == nullptr) {
    for (std::int64_t at = 0; at < lanes * kWidth<T>; at += kWidth<T>) {
      store(best_keys + at, std::max(load<T>(keys + at), load<T>(best_keys + at)));
    }
  } else if (ordinals.width == 8) {
    merge_with_ordinals<T, std::uint64_t>(keys, ordinals, lanes, best_keys, best_ordinals);
  } else {
    merge_with_ordinals<T, std::make_unsigned_t<T>>(keys, ordinals, lanes, best_keys,
                                                    best_ordinals);
  }
}

template <typename T>
bool are_plain(const core::KeyRule& rule, const std::byte* keys, std::int64_t lanes) {
  using Bits = std::make_unsigned_t<T>;
  // With its sign bit shifted out, a float's bits are an unsigned integer that grows with the
  // float's magnitude. So `least` ends as 0 if any winner is a zero, and `greatest` reaches the
  // bits of infinity if any winner is infinite.
  Bits least = std::numeric_limits<Bits>::max();
  Bits greatest = 0;
  for (std::int64_t i = 0; i < lanes; ++i) {
    const auto size = static_cast<Bits>(load<Bits>(keys + i * kWidth<T>) << 1);
    least = std::min(least, size);
    greatest = std::max(greatest, size);
  }
  const auto infinity =
      static_cast<Bits>(static_cast<Bits>(rule.plain_nan & (rule.plain_nan - 1)) << 1);
  return least != 0 && (!rule.omits_nan || greatest < infinity);
}

/// Converts winners from floats to integer keys, in place. Unlike the functions above, it uses
/// Highway's vectors, because GCC leaves a plain loop scalar here, with a branch on each float's
/// sign.
template <typename T>
bool to_exact_keys(const core::KeyRule& rule, std::byte* keys, std::int64_t lanes) {
  const Tag<T> d;
  const VectorKey<T, KeyKind::floating> key(rule);
  const Vector<T> minus_infinity = splat<T>(rule.lowest);
  const Vector<T> minus_zero = lowest_keys<T>();
  auto infinities = hn::FirstN(d, 0);
  auto zeros = infinities;
  const auto convert_vector = [&](std::byte* at, auto counted) ARGPEAK_INLINE_LAMBDA {
    const Vector<T> signed_bits = load_vector<T>(at);
    const Vector<T> converted = key.rotated(signed_bits);
    infinities = hn::Or(infinities, hn::And(counted, hn::Eq(converted, minus_infinity)));
    zeros = hn::Or(zeros, hn::And(counted, hn::Eq(signed_bits, minus_zero)));
    store_vector<T>(converted, at);
  };
  for (; lanes > kLanes<T>; lanes -= kLanes<T>, keys += kVectorBytes<T>) {
    convert_vector(keys, hn::FirstN(d, kLanes<T>));
  }
  convert_vector(keys, hn::FirstN(d, static_cast<std::size_t>(lanes)));

  // Two winning values cannot be trusted after a comparison of floats. If NaNs are omitted, -inf
  // may be a real element, or just the starting value of a set that has only NaNs. And if -0 must
  // rank below +0, a winning -0 may have displaced a +0, because the two compare equal as floats.
  const bool is_ambiguous_infinity = rule.omits_nan && !hn::AllFalse(d, infinities);
  const bool is_ambiguous_zero = !rule.zeros_tie && rule.keep == -1 && !hn::AllFalse(d, zeros);
  return !is_ambiguous_infinity && !is_ambiguous_zero;
}

const WinnerKernels& select_winner_kernels(std::int64_t width) {
  return *core::with_width(width, [](auto zero) {
    using T = decltype(zero);
    static constexpr WinnerKernels kKernels{&merge<T>, &are_plain<T>, &to_exact_keys<T>};
    return &kKernels;
  });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

const WinnerKernels& winner_kernels(Target target, std::int64_t width) {
  return ARGPEAK_DISPATCH(target, select_winner_kernels)(width);
}

}  // namespace argpeak::cpu
#endif
