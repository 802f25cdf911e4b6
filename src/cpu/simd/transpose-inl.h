// Transposes as many rows as a SIMD vector has slots ("lanes"), so that vector i holds element i of
// every row.
//
// Highway includes this file once for each instruction set ("target"), so it has a toggle in place
// of an include guard.
#if defined(ARGPEAK_CPU_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ARGPEAK_CPU_TRANSPOSE_INL_H
#undef ARGPEAK_CPU_TRANSPOSE_INL_H
#else
#define ARGPEAK_CPU_TRANSPOSE_INL_H
#endif

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

#include "cpu/simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// Shuffles are cheap within 16 bytes on every target, so rows are read in blocks of that size.
inline constexpr std::int64_t kBlockBytes = 16;

/// What to prefetch during a transposition. While it reads element i of the rows, it prefetches the
/// address `bytes + i * pace` beyond the first row's start.
struct Lookahead {
  std::int64_t bytes;
  std::int64_t pace;
};

#if HWY_TARGET == HWY_SCALAR

template <typename T>
HWY_INLINE void transpose_rows(const std::byte* rows, std::int64_t /*row_stride*/,
                               std::int64_t length, std::byte* vectors, Lookahead /*lookahead*/) {
  std::memcpy(vectors, rows, static_cast<std::size_t>(length) * sizeof(T));
}

#else

/// Loads a vector whose 16-byte blocks come from addresses that are `stride` apart.
template <typename D>
HWY_INLINE hn::Vec<D> load_blocks(D d, const std::byte* address, std::int64_t stride) {
  constexpr std::int64_t kBlocks = hn::MaxLanes(D()) * sizeof(hn::TFromD<D>) / kBlockBytes;
  if constexpr (kBlocks == 1) {
    return load_as(d, address);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks(half, address + kBlocks / 2 * stride, stride),
                       load_blocks(half, address, stride));
  }
}

/// Stores a vector's 16-byte blocks separately, lowest first. Block b goes to address +
/// offset_of(b).
template <typename D, typename OffsetOf>
HWY_INLINE void store_blocks(D d, hn::Vec<D> v, std::byte* address, const OffsetOf& offset_of,
                             std::int64_t first = 0) {
  constexpr std::int64_t kBlocks = hn::MaxLanes(D()) * sizeof(hn::TFromD<D>) / kBlockBytes;
  if constexpr (kBlocks == 1) {
    store_as(d, v, address + offset_of(first));
  } else {
    const hn::Half<D> half;
    store_blocks(half, hn::LowerHalf(half, v), address, offset_of, first);
    store_blocks(half, hn::UpperHalf(half, v), address, offset_of, first + kBlocks / 2);
  }
}

/// Takes kSide vectors, where kSide is the number of elements in 16 bytes. The first 16 bytes of
/// all the vectors form a kSide x kSide matrix, as do the second 16 bytes, and so on. This
/// transposes each of those matrices in place.
template <typename T, std::size_t kSide>
HWY_INLINE void transpose_blocks(std::array<Vector<T>, kSide>& vectors) {
  const Tag<T> d;
#pragma GCC unroll 4
  for (std::size_t round = 1; round < kSide; round *= 2) {
    const std::array<Vector<T>, kSide> before = vectors;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kSide / 2; ++i) {
      vectors[2 * i] = hn::InterleaveLower(d, before[i], before[i + kSide / 2]);
      vectors[2 * i + 1] = hn::InterleaveUpper(d, before[i], before[i + kSide / 2]);
    }
  }
}

/// Loads the first 16 bytes of each of kLanes rows, and returns vectors of which number i holds
/// element i of every row.
template <typename T>
HWY_INLINE auto load_square(const std::byte* rows, std::int64_t row_stride) {
  constexpr std::int64_t kSide = kBlockBytes / kWidth<T>;
  std::array<Vector<T>, kSide> square;
#pragma GCC unroll 16
  for (std::int64_t i = 0; i < kSide; ++i) {
    square[i] = load_blocks(Tag<T>(), rows + i * row_stride, kSide * row_stride);
  }
  transpose_blocks<T>(square);
  return square;
}

/// Transposes rows of 2 to 4 elements of 8 or 16 bits, with no gaps between the rows, by Highway's
/// de-interleaving loads. load_square() would load 16 bytes for each such row, and leave most of
/// them unused.
template <typename T>
HWY_INLINE void deinterleave_rows(const std::byte* rows, std::int64_t length, std::byte* vectors) {
  using U = std::make_unsigned_t<T>;
  const Tag<U> d;
  const auto* source = reinterpret_cast<const U*>(rows);
  std::array<Vector<U>, 4> v;
  v.fill(hn::Zero(d));
  if (length == 2) {
    hn::LoadInterleaved2(d, source, v[0], v[1]);
  } else if (length == 3) {
    hn::LoadInterleaved3(d, source, v[0], v[1], v[2]);
  } else {
    hn::LoadInterleaved4(d, source, v[0], v[1], v[2], v[3]);
  }
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < 4; ++i) store_vector<U>(v[i], vectors + i * kVectorBytes<T>);
}

/// Transposes kLanes rows of `length` elements, and stores `length` vectors, of which number i
/// holds element i of every row. A row shorter than 16 bytes is treated as 16 bytes long. So the
/// caller must make sure that 16 bytes can be read from each row, and that `vectors` has room for a
/// vector for each element in those 16 bytes.
template <typename T>
HWY_NOINLINE void transpose_rows(const std::byte* rows, std::int64_t row_stride,
                                 std::int64_t length, std::byte* vectors, Lookahead lookahead) {
  constexpr std::int64_t kSide = kBlockBytes / kWidth<T>;
  if constexpr (sizeof(T) <= 2) {
    const bool is_aligned = reinterpret_cast<std::uintptr_t>(rows) % sizeof(T) == 0;
    if (length >= 2 && length <= 4 && row_stride == length * kWidth<T> && is_aligned) {
      deinterleave_rows<T>(rows, length, vectors);
      return;
    }
  }
  const std::int64_t last_block = std::max<std::int64_t>(length - kSide, 0);
  for (std::int64_t done = 0; done < length; done += kSide) {
    const std::int64_t first = std::min(done, last_block);
    for (std::int64_t i = 0; i < kSide; i += kVectorBytes<T> < kCacheLine ? 2 : 1) {
      prefetch(rows, lookahead.bytes + (first + i) * lookahead.pace);
    }
    const auto square = load_square<T>(rows + first * kWidth<T>, row_stride);
#pragma GCC unroll 16
    for (std::int64_t i = 0; i < kSide; ++i) {
      store_vector<T>(square[i], vectors + (first + i) * kVectorBytes<T>);
    }
  }
}

#endif

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
