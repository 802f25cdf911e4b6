// Shorthands for the Highway SIMD library, and the vector operations that its oldest supported
// version lacks. A "lane" is one slot of a vector, and a "target" is an instruction set. Highway
// includes this file once for each target, so it has a toggle in place of an include guard.
#if defined(ARGPEAK_CPU_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_VECTOR_INL_H
#undef ARGPEAK_CPU_VECTOR_INL_H
#else
#define ARGPEAK_CPU_VECTOR_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "cpu/simd/targets.h"
#include "cpu/simd/wasm.h"

#define ARGPEAK_INLINE_LAMBDA __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Tag = hn::ScalableTag<T>;

template <typename T>
using Vector = hn::Vec<Tag<T>>;

template <typename T>
inline constexpr std::int64_t kWidth = sizeof(T);

template <typename T>
inline constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(Tag<T>()));

template <typename T>
inline constexpr std::int64_t kVectorBytes = kLanes<T> * kWidth<T>;

template <typename T>
HWY_INLINE Vector<T> splat(std::int64_t value) {
  return hn::Set(Tag<T>(), static_cast<T>(value));
}

/// In WebAssembly, Highway's Max and Min take 64-bit lanes one at a time, so there a comparison and
/// a select are used instead.
template <typename T>
inline constexpr bool kSelectsByMask = HWY_TARGET == HWY_WASM && sizeof(T) == 8;

template <typename V>
HWY_INLINE V larger_lanes(V a, V b) {
  if constexpr (kSelectsByMask<hn::TFromV<V>>) return hn::IfThenElse(hn::Gt(a, b), a, b);
  return hn::Max(a, b);
}

template <typename V>
HWY_INLINE V smaller_lanes(V a, V b) {
  if constexpr (kSelectsByMask<hn::TFromV<V>>) return hn::IfThenElse(hn::Gt(a, b), b, a);
  return hn::Min(a, b);
}

/// Loads a vector from any address, even one that is not aligned for its elements.
template <typename D>
HWY_INLINE hn::Vec<D> load_as(D d, const std::byte* address) {
#if HWY_TARGET == HWY_SCALAR
  hn::TFromD<D> value;
  std::memcpy(&value, address, sizeof(value));
  return hn::Set(d, value);
#else
  const hn::Repartition<std::uint8_t, D> bytes;
  return hn::BitCast(d, hn::LoadU(bytes, reinterpret_cast<const std::uint8_t*>(address)));
#endif
}

template <typename D>
HWY_INLINE void store_as([[maybe_unused]] D d, hn::Vec<D> v, std::byte* address) {
#if HWY_TARGET == HWY_SCALAR
  const auto value = hn::GetLane(v);
  std::memcpy(address, &value, sizeof(value));
#else
  const hn::Repartition<std::uint8_t, D> bytes;
  hn::StoreU(hn::BitCast(bytes, v), bytes, reinterpret_cast<std::uint8_t*>(address));
#endif
}

template <typename T>
HWY_INLINE Vector<T> load_vector(const std::byte* address) {
  return load_as(Tag<T>(), address);
}

template <typename T>
HWY_INLINE void store_vector(Vector<T> v, std::byte* address) {
  store_as(Tag<T>(), v, address);
}

/// The slow path of load_vector_before(). It is rarely taken and its code is long, so it is not
/// inlined.
template <typename T>
[[gnu::cold]] HWY_NOINLINE Vector<T> load_padded(const std::byte* address, const std::byte* end) {
  std::array<std::byte, kVectorBytes<T>> padded{};
  std::memcpy(padded.data(), address, static_cast<std::size_t>(end - address));
  return load_vector<T>(padded.data());
}

/// Loads the bytes that lie before `end`, and zeros for the rest.
template <typename T>
HWY_INLINE Vector<T> load_vector_before(const std::byte* address, const std::byte* end) {
  if (HWY_LIKELY(end - address >= kVectorBytes<T>)) return load_vector<T>(address);
  return load_padded<T>(address, end);
}

/// Stores only the first `bytes` of a vector. `bytes` may be 0 or less, or more than the vector
/// has.
template <typename D>
HWY_INLINE void store_some(D d, hn::Vec<D> v, std::int64_t bytes, std::byte* address) {
  constexpr std::int64_t kBytes = hn::MaxLanes(D()) * sizeof(hn::TFromD<D>);
  if (bytes >= kBytes) return store_as(d, v, address);
  if (bytes <= 0) return;
#if HWY_TARGET == HWY_AVX3
  const hn::Repartition<std::uint8_t, D> narrow;
  hn::BlendedStore(hn::BitCast(narrow, v), hn::FirstN(narrow, static_cast<std::size_t>(bytes)),
                   narrow, reinterpret_cast<std::uint8_t*>(address));
#else
  std::array<std::byte, kBytes> whole;
  store_as(d, v, whole.data());
#pragma GCC unroll 8
  // A memcpy of a variable size would be a function call. So `bytes` is split into powers of two,
  // such as 13 = 8 + 4 + 1, and each is copied by a memcpy of a constant size, which compiles to a
  // plain move.
  for (std::int64_t piece = kBytes / 2; piece > 0; piece /= 2) {
    const std::int64_t at = bytes & -(2 * piece);
    if ((bytes & piece) != 0)
      std::memcpy(address + at, whole.data() + at, static_cast<std::size_t>(piece));
  }
#endif
}

/// Adds `base` to each lane, and stores the sums as integers of the type Index. With kIsPartial,
/// only the first `count` lanes are stored.
template <typename Index, bool kIsPartial, typename Lane>
HWY_INLINE void store_indices(Vector<Lane> lanes, std::int64_t base, std::int64_t count,
                              std::byte* address) {
  static_assert(std::is_unsigned_v<Index> && std::is_unsigned_v<Lane>);
#if HWY_TARGET == HWY_SCALAR
  (void)count;
  const auto index = static_cast<Index>(hn::GetLane(lanes) + static_cast<std::uint64_t>(base));
  std::memcpy(address, &index, sizeof(index));
#else
  if constexpr (sizeof(Index) > sizeof(Lane)) {
    using Wide = hwy::MakeWide<Lane>;
    const hn::Half<Tag<Lane>> half;
    store_indices<Index, kIsPartial, Wide>(hn::PromoteTo(Tag<Wide>(), hn::LowerHalf(half, lanes)),
                                           base, count, address);
    if (kIsPartial && count <= kLanes<Wide>) return;
    store_indices<Index, kIsPartial, Wide>(hn::PromoteTo(Tag<Wide>(), hn::UpperHalf(half, lanes)),
                                           base, count - kLanes<Wide>,
                                           address + kLanes<Wide> * kWidth<Index>);
  } else {
    const hn::Rebind<Index, Tag<Lane>> d;
    hn::Vec<decltype(d)> indices;
    if constexpr (sizeof(Index) == sizeof(Lane)) {
      indices = hn::Add(lanes, splat<Lane>(base));
    } else {
      indices = hn::TruncateTo(d, hn::Add(lanes, splat<Lane>(base)));
    }
    kIsPartial ? store_some(d, indices, count * kWidth<Index>, address)
               : store_as(d, indices, address);
  }
#endif
}

/// How far ahead of a sequential read to prefetch. The processor's own prefetcher stops at the end
/// of each 4 KiB page, so this reaches into the next.
inline constexpr std::int64_t kPrefetchBytes = 4096;

/// Returns base + offset, even if that lies outside the tensor, where pointer arithmetic would be
/// undefined.
HWY_INLINE const std::byte* beyond(const std::byte* base, std::int64_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<const std::byte*>(reinterpret_cast<std::uintptr_t>(base) +
                                            static_cast<std::uintptr_t>(offset));
}

/// Returns base + offset. The empty asm statement hides from the compiler that the result is a sum,
/// so the address stays in one register. The compiler would otherwise add the parts up again for
/// each load from that address, at the cost of an instruction each time.
HWY_INLINE const std::byte* opaque(const std::byte* base, std::int64_t offset) {
  const std::byte* address = beyond(base, offset);
  asm("" : "+r"(address));
  return address;
}

/// Prefetches base + offset into the cache of level kLevel. It is only a hint, so any address is
/// safe.
template <int kLevel = 1>
HWY_INLINE void prefetch(const std::byte* base, std::int64_t offset) {
  __builtin_prefetch(beyond(base, offset), 0, 4 - kLevel);
}

/// Returns a mask as an integer, whose bit i is set if lane i is true.
template <typename T>
HWY_INLINE std::uint64_t bits_of(hn::Mask<Tag<T>> mask) {
#if HWY_TARGET == HWY_AVX3
  return mask.raw;
#else
  std::uint64_t bits = 0;
  hn::StoreMaskBits(Tag<T>(), mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
#endif
}

/// A table of shuffles for append_lanes(). Entry m lists the numbers of the bits that are set in m,
/// so entry 0b1010 starts with 1, 3. Shuffling by entry bits_of(mask) moves the mask's true lanes
/// to the front. Highway has such a table, but version 1.0.3 copies it at every use.
template <typename T>
inline constexpr auto kChosenLanes = [] {
  std::array<std::array<T, kLanes<T>>, std::size_t{1} << kLanes<T>> table{};
  for (std::size_t set = 0; set < table.size(); ++set) {
    for (T lane = 0, count = 0; lane < kLanes<T>; ++lane) {
      if ((set >> lane & 1) != 0) table[set][count++] = lane;
    }
  }
  return table;
}();

/// The table kChosenLanes, with each lane's number replaced by the numbers of that lane's bytes. It
/// is for targets whose 16-byte vectors can only be shuffled byte by byte.
template <typename T>
inline constexpr auto kChosenBytes = [] {
  std::array<std::array<std::uint8_t, kVectorBytes<T>>, kChosenLanes<T>.size()> table{};
  for (std::size_t set = 0; set < table.size(); ++set) {
    for (std::size_t byte = 0; byte < table[set].size(); ++byte)
      table[set][byte] = kChosenLanes<T>[set][byte / sizeof(T)] * sizeof(T) + byte % sizeof(T);
  }
  return table;
}();

/// Stores the chosen lanes side by side, and returns their number. It writes a whole vector, so
/// `to` needs room for one.
template <typename T>
HWY_INLINE std::int64_t append_lanes(Vector<T> v, hn::Mask<Tag<T>> chosen, T* to) {
#if HWY_TARGET == HWY_AVX3
  // The chosen lanes are packed together in a register, which is then stored. AVX-512 has one
  // instruction that does both, but on AMD's processors that instruction is many times slower.
  if constexpr (sizeof(T) == 4) {
    _mm512_storeu_si512(to, _mm512_maskz_compress_epi32(chosen.raw, (__m512i)v.raw));
  } else {
    _mm512_storeu_si512(to, _mm512_maskz_compress_epi64(chosen.raw, (__m512i)v.raw));
  }
#elif HWY_TARGET != HWY_AVX2 && HWY_TARGET != HWY_SCALAR
  // Targets with 16-byte vectors can shuffle only bytes, so the shuffle comes from kChosenBytes.
  // NEON is slow to count bits, so the count is looked up too: hexadecimal digit m of
  // kBitsInEachNibble, counted from the right, is the number of bits that are set in m.
  constexpr std::uint64_t kBitsInEachNibble = 0x4332'3221'3221'2110;
  const Tag<std::uint8_t> bytes;
  const std::uint64_t bits = bits_of<T>(chosen);
  const auto order = hn::LoadU(bytes, kChosenBytes<hwy::MakeSigned<T>>[bits].data());
  store_as(bytes, hn::TableLookupBytes(hn::BitCast(bytes, v), order),
           reinterpret_cast<std::byte*>(to));
  return static_cast<std::int64_t>(kBitsInEachNibble >> 4 * bits & 15);
#else
  using Lane = hwy::MakeSigned<T>;
  const auto lanes = hn::LoadU(Tag<Lane>(), kChosenLanes<Lane>[bits_of<T>(chosen)].data());
  hn::StoreU(hn::TableLookupLanes(v, hn::IndicesFromVec(Tag<T>(), lanes)), Tag<T>(), to);
#endif
  return static_cast<std::int64_t>(hn::CountTrue(Tag<T>(), chosen));
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
