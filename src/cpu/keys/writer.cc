// The kernels of ResultWriter (writer.h). They turn "keys", the integers that rank elements
// (core/key.h), back into values, and positions into indices. Most are plain loops, because the
// compiler vectorises their conversions between widths well. The file is compiled once for each
// instruction set.
#include "cpu/keys/writer.h"

#include <type_traits>

#include "core/dtype.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/keys/writer.cc"
#include <hwy/foreach_target.h>

#include "cpu/keys/key-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// Stores convert(element) for each element of `from`.
template <typename From, typename To, typename Convert>
HWY_INLINE void write_each(const std::byte* HWY_RESTRICT from, std::int64_t count,
                           std::byte* HWY_RESTRICT to, std::int64_t step, const Convert& convert) {
  const auto write = [&](std::int64_t i, std::int64_t own_step) ARGPEAK_INLINE_LAMBDA {
    core::store<To>(to + i * own_step, convert(core::load<From>(from + i * kWidth<From>)));
  };
  std::int64_t i = 0;
#if HWY_TARGET != HWY_SCALAR
  constexpr std::int64_t kBatch = 64;
  // With fewer results than this, the single stores that reach alignment cost more than they save.
  constexpr std::int64_t kFewestToAlign = 8 * kBatch;

  // For a long run, write single results up to the next cache line first. Vector stores that span
  // two lines take twice as long.
  const auto to_next_line =
      static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(to) % kCacheLine);
  for (; count >= kFewestToAlign && i < to_next_line / kWidth<To>; ++i) write(i, step);
  for (; step == kWidth<To> && i + kBatch <= count; i += kBatch) {
    for (std::int64_t line = 0; line < kBatch * kWidth<To>; line += kCacheLine)
      prefetch(to, i * kWidth<To> + line + kPrefetchBytes);
#pragma GCC unroll 2
    for (std::int64_t j = i; j < i + kBatch; ++j) write(j, kWidth<To>);
  }
  for (; step == kWidth<To> && i < count; ++i) write(i, kWidth<To>);
#endif
  for (; i < count; ++i) write(i, step);
}

template <typename K, typename T, KeyKind kKind>
HWY_NOINLINE void write_values_as(const KeyRule& rule, const void* keys, std::int64_t lift,
                                  std::int64_t count, const Slots& values) {
  const core::ScalarKey<T> scalar(rule);
  write_each<K, T>(static_cast<const std::byte*>(keys), count, values.first, values.step,
                   [&](K key) ARGPEAK_INLINE_LAMBDA {
                     return scalar.decode(
                         kKind, core::wrapping_sub(static_cast<T>(key), static_cast<T>(lift)));
                   });
}

template <typename K>
void write_values(const KeyRule& rule, KeyKind kind, const void* keys, std::int64_t lift,
                  std::int64_t count, const Slots& values) {
  core::with_width(values.width, [&](auto zero) {
    using T = std::conditional_t<sizeof(zero) <= sizeof(K), decltype(zero), K>;
    return kind == KeyKind::floating ? &write_values_as<K, T, KeyKind::floating>
                                     : &write_values_as<K, T, KeyKind::integer>;
  })(rule, keys, lift, count, values);
}

/// Writes base + position for each position, or base - position if the factor is negative. In two's
/// complement, base - position equals (base + 1) + ~position, so one loop serves both cases by an
/// exclusive or with 0 or with all ones.
template <typename Position, typename Index>
void write_indices_as(const Positions& positions, std::int64_t count, const Slots& indices) {
  const bool descends = positions.factor < 0;
  const auto base = static_cast<Index>(positions.base + (descends ? 1 : 0));
  const auto flip = static_cast<Index>(descends ? -1 : 0);
  write_each<Position, Index>(
      static_cast<const std::byte*>(positions.data), count, indices.first, indices.step,
      [&](Position position) ARGPEAK_INLINE_LAMBDA {
        return static_cast<Index>(base + (static_cast<Index>(position) ^ flip));
      });
}

template <typename K>
void write_indices(const Positions& positions, std::int64_t count, const Slots& indices) {
  core::with_width(indices.width, [&](auto zero) {
    using Index = std::make_unsigned_t<decltype(zero)>;
    return positions.width == 8 ? &write_indices_as<std::uint64_t, Index>
                                : &write_indices_as<std::make_unsigned_t<K>, Index>;
  })(positions, count, indices);
}

template <typename K>
void mark(const void* keys, std::int64_t count, const KeyTest& test, std::uint64_t* marks) {
  const Vector<K> lowest = splat<K>(test.lowest);
  const Vector<K> highest = splat<K>(test.highest);
  const Vector<K> also = splat<K>(test.also);
  for (const auto* next = static_cast<const std::byte*>(keys); count > 0; count -= 64) {
    const std::int64_t some = std::min<std::int64_t>(count, 64);
    std::uint64_t word = 0;
    for (std::int64_t i = 0; i < some; i += kLanes<K>, next += kVectorBytes<K>) {
      const Vector<K> key = load_vector<K>(next);
      const auto is_outside = hn::Or(hn::Gt(lowest, key), hn::Gt(key, highest));
      word |= bits_of<K>(hn::Or(is_outside, hn::Eq(key, also))) << i;
    }
    *marks++ = word & UINT64_MAX >> (64 - some);
  }
}

const WriterKernels& select_writer(std::int64_t key_width) {
  return *core::with_width(key_width, [](auto zero) {
    using K = decltype(zero);
    static constexpr WriterKernels kKernels{&write_values<K>, &write_indices<K>, &mark<K>};
    return &kKernels;
  });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

ResultWriter::ResultWriter(const core::KeyRule& rule, Target target, std::int64_t key_width)
    : rule_(rule),
      key_width_(key_width),
      kernels_(ARGPEAK_DISPATCH(target, select_writer)(key_width)) {}

}  // namespace argpeak::cpu
#endif
