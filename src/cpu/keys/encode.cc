// The kernels that turn elements into "keys", which are signed integers that are largest for the
// best element (core/key.h). encode.h describes each kernel. T is an integer as wide as an element,
// and K is the 32-bit or 64-bit integer that keys are stored as. Highway compiles this file once
// for each instruction set.
#include "cpu/keys/encode.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>
#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/keys/encode.cc"
#include <hwy/foreach_target.h>

#include "cpu/keys/tree-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// Writes the lowest `count` bits of `bits` as one bool each.
HWY_INLINE void store_truths(std::uint64_t bits, std::int64_t count, std::byte* truths) {
  using Byte = std::uint8_t;
  prefetch(truths, kPrefetchBytes);
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < 64; i += kLanes<Byte>) {
    const std::uint64_t own = bits >> i;
    const auto is_true = hn::LoadMaskBits(Tag<Byte>(), reinterpret_cast<const Byte*>(&own));
    if (i < count)
      store_some(Tag<Byte>(), hn::IfThenElseZero(is_true, splat<Byte>(1)), count - i, truths + i);
  }
}

template <typename Key>
struct Encoder {
  using T = typename Key::T;
  using K = WideKey<T>;
  using V = Vector<T>;

  static HWY_INLINE void store_wide(V narrow, K* keys, std::int64_t count = kLanes<T>) {
    if constexpr (std::is_same_v<T, K>) {
      hn::StoreU(narrow, Tag<K>(), keys);
    } else {
      std::array<T, kLanes<T>> lanes;
      hn::StoreU(narrow, Tag<T>(), lanes.data());
      for (std::int64_t i = 0; i < kLanes<T>; i += kLanes<K>) {
        if (i > 0 && i >= count) break;
        const auto part = hn::LoadU(hn::Rebind<T, Tag<K>>(), lanes.data() + i);
        hn::StoreU(hn::PromoteTo(Tag<K>(), part), Tag<K>(), keys + i);
      }
    }
  }

  static void encode(const KeyRule& rule, const DenseRows& given, K* keys, std::int64_t pitch) {
    const Key key(rule);
    const DenseRows rows = given;
    const bool is_one_run = rows.count == 1 || rows.stride == rows.length * kWidth<T>;
    // Rows with gaps between them are prefetched a number of rows ahead. A short row is done
    // sooner, so more rows are needed to give the memory time to arrive.
    constexpr std::int64_t kShortRow = 128;
    constexpr std::int64_t kShortRowsAhead = 16;
    constexpr std::int64_t kLongRowsAhead = 2;
    const std::int64_t usual =
        is_one_run ? kPrefetchBytes
                   : (rows.length < kShortRow ? kShortRowsAhead : kLongRowsAhead) * rows.stride;
    const std::int64_t ahead = rows.ahead != 0 ? rows.ahead : usual;
    // Rows of exactly one vector are common, because a transposition produces them. The general
    // loop below would take twice as long on them.
    if (rows.length == kLanes<T>) {
      for (std::int64_t r = 0; r < rows.count; ++r) {
        const std::byte* row = rows.first + r * rows.stride;
        prefetch(row, kVectorBytes<T> - 1 + ahead);
        store_wide(key.capped(key.encode(load_vector<T>(row))), keys + r * pitch);
      }
      return;
    }
    for (std::int64_t r = 0; r < rows.count; ++r) {
      const std::byte* row = rows.first + r * rows.stride;
      // The loops below prefetch `ahead` bytes beyond the start of each vector. A row that is not
      // aligned reaches into one more cache line than that covers, so prefetch for the row's last
      // byte too.
      prefetch(row, rows.length * kWidth<T> - 1 + ahead);
      std::int64_t i = 0;
#if HWY_TARGET == HWY_WASM
      // In WebAssembly, the checks for the row's end in the general loop below cost more than
      // computing the keys. So four vectors at a time are first done without those checks.
      for (; std::is_same_v<T, K> && i + 4 * kLanes<T> <= rows.length; i += 4 * kLanes<T>) {
        const std::byte* from = row + i * kWidth<T>;
        K* to = keys + r * pitch + i;
#pragma GCC unroll 4
        for (std::int64_t at = 0; at < 4 * kLanes<T>; at += kLanes<T>)
          store_wide(key.capped(key.encode(load_vector<T>(from + at * kWidth<T>))), to + at);
      }
#endif
      for (; i < rows.length; i += kLanes<T>) {
        prefetch(row, i * kWidth<T> + ahead);
        const V bits = load_vector_before<T>(row + i * kWidth<T>, rows.end);
        store_wide(key.capped(key.encode(bits)), keys + r * pitch + i, rows.length - i);
      }
    }
  }

  static void best_of_rows(const KeyRule& rule, const DenseRows& given, K* keys) {
    assert(given.length * kWidth<T> % kMaxVectorBytes == 0);
    const Key key(rule);
    const DenseRows rows = given;
    std::array<V, kLanes<T>> batch;
    for (std::int64_t first = 0; first < rows.count; first += kLanes<T>) {
      const std::int64_t count = std::min(kLanes<T>, rows.count - first);
      for (std::int64_t r = 0; r < count; ++r) {
        const std::byte* row = rows.first + (first + r) * rows.stride;
        V best = Key::lowest();
#pragma GCC unroll 4
        for (std::int64_t line = 0; line < rows.length * kWidth<T>; line += kMaxVectorBytes) {
          prefetch(row, line + kPrefetchBytes);
          for (std::int64_t at = 0; at < kMaxVectorBytes; at += kVectorBytes<T>)
            best = Key::larger(key.encode(load_vector<T>(row + line + at)), best);
        }
        batch[r] = best;
      }
      store_wide(key.capped(best_of_each<Key>(batch, count)), keys + first);
    }
  }

  /// Compares 64 keys with `wanted`. Bit i of the result is set if key i equals it.
  static HWY_NOINLINE std::uint64_t equal_to(const T* keys, T wanted) {
    std::uint64_t bits = 0;
    for (std::int64_t i = 0; i < 64; i += kLanes<T>)
      bits |= bits_of<T>(hn::Eq(hn::Load(Tag<T>(), keys + i), splat<T>(wanted))) << i;
    return bits;
  }

  /// Compares 64 keys with `bound`. Bit i of the result is set if key i is greater.
  static HWY_INLINE std::uint64_t greater_than(const T* keys, T bound) {
    std::uint64_t bits = 0;
    for (std::int64_t i = 0; i < 64; i += kLanes<T>)
      bits |= bits_of<T>(hn::Gt(hn::Load(Tag<T>(), keys + i), splat<T>(bound))) << i;
    return bits;
  }

  static std::int64_t sift(const KeyRule& rule, const DenseRows& given, const Sieve<K>& sieve) {
    constexpr std::int64_t kAtOnce = 4;
    // If more than this many of 64 keys lie from `low` to `high`, there are probably many ties with
    // those limits. The ties are then counted rather than listed, which keeps the list short.
    constexpr int kMostToList = 8;
    const Key key(rule);
    const DenseRows row = given;
    const auto [low, high, counts, keys, places, truths, watched] = sieve;
    std::int64_t listed = 0;
    std::int64_t above_count = 0;
    std::int64_t watched_count = 0;
    for (std::int64_t first = 0; first < row.length; first += 64) {
      const std::int64_t count = std::min<std::int64_t>(row.length - first, 64);
      alignas(kCacheLine) std::array<T, 64> own;
      const std::byte* from = row.first + first * kWidth<T>;
      if (HWY_UNLIKELY(row.end - from < 64 * kWidth<T>)) {
        own.fill(0);
        from = static_cast<std::byte*>(std::memcpy(own.data(), from, count * sizeof(T)));
      }
      std::uint64_t above = 0;
      std::uint64_t below = 0;
      V highest = Key::lowest();
#pragma GCC unroll 8
      for (std::int64_t i = 0; i < 64; i += kLanes<T>) {
        if (i * kWidth<T> % kCacheLine == 0) prefetch(from, i * kWidth<T> + kPrefetchBytes);
        const V v = key.capped(key.encode(load_vector<T>(from + i * kWidth<T>)));
        hn::Store(v, Tag<T>(), &own[i]);
        above |= bits_of<T>(hn::Gt(v, splat<T>(high))) << i;
        below |= bits_of<T>(hn::Gt(splat<T>(low), v)) << i;
        highest = larger_lanes(highest, v);
      }
      const std::uint64_t all = UINT64_MAX >> (64 - count);
      std::uint64_t inside = all & ~(above | below);
      above_count += std::popcount(above & all);
      if (!hn::AllFalse(Tag<T>(), hn::Gt(highest, splat<T>(watched))))
        watched_count += std::popcount(all & greater_than(own.data(), static_cast<T>(watched)));
      if (HWY_UNLIKELY(std::popcount(inside) > kMostToList)) {
        const std::uint64_t at_high = inside & equal_to(own.data(), static_cast<T>(high));
        const std::uint64_t at_low = inside & ~at_high & equal_to(own.data(), static_cast<T>(low));
        counts.at_high += std::popcount(at_high);
        counts.at_low += std::popcount(at_low);
        above |= at_high;
        inside &= ~(at_high | at_low);
      }
      if (truths != nullptr) store_truths(above, count, truths + first);
      // Append the key and position of each bit that is set in `inside`. The loop writes kAtOnce
      // entries at a time even if fewer bits are left, which avoids an unpredictable branch. The
      // surplus entries lie beyond the list's new length, `listed`, so they are later overwritten
      // or ignored.
      std::int64_t next = std::exchange(listed, listed + std::popcount(inside));
      do {
#pragma GCC unroll 4
        for (std::int64_t n = 0; n < kAtOnce; ++n, ++next, inside &= inside - 1) {
          const int i = std::countr_zero(inside) % 64;
          keys[next] = own[i];
          places[next] = static_cast<K>(first + i);
        }
      } while (inside != 0);
    }
    counts.above += above_count;
    counts.watched += watched_count;
    return listed;
  }
};

template <typename K>
EncodeKernels<K> select_encode_kernels(const KeyRule& rule) {
  return with_key(rule, false, [](auto identity) -> EncodeKernels<K> {
    using Key = typename decltype(identity)::type;
    if constexpr (Key::kOrdersAll && std::is_same_v<typename Encoder<Key>::K, K>) {
      return {Encoder<Key>::encode, Encoder<Key>::best_of_rows, Encoder<Key>::sift};
    }
    return {};
  });
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

template <typename K>
EncodeKernels<K> encode_kernels(Target target, const core::KeyRule& rule) {
  return ARGPEAK_DISPATCH(target, select_encode_kernels<K>)(rule);
}

template EncodeKernels<std::int32_t> encode_kernels(Target, const core::KeyRule&);
template EncodeKernels<std::int64_t> encode_kernels(Target, const core::KeyRule&);

}  // namespace argpeak::cpu
#endif
