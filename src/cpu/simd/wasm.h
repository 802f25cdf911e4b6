// WebAssembly SIMD instructions that version 1.0.3 of the Highway library lacks or replaces with
// scalar code. They are declared under Highway's own names, so the kernels need no special case for
// WebAssembly.
#pragma once

#include <hwy/highway.h>

#if HWY_TARGET == HWY_WASM && HWY_MAJOR == 1 && HWY_MINOR == 0 && HWY_PATCH <= 3
namespace hwy::N_WASM {

// Each template here repeats the signature of Highway's and adds a constraint, which makes the
// compiler prefer it, even for the calls inside Highway.

template <typename T, size_t N>
concept FillsVector = sizeof(T) * N == 16;

template <typename T, size_t N, typename TI, size_t NI>
  requires FillsVector<T, N>
HWY_API Vec128<TI, NI> TableLookupBytes(const Vec128<T, N> bytes, const Vec128<TI, NI> from) {
  return {wasm_i8x16_swizzle(bytes.raw, from.raw)};
}

/// Turns the number of each lane (vector slot) into the numbers of that lane's bytes: with 4-byte
/// lanes, 1 becomes 4, 5, 6, 7. Highway's version uses a swizzle instruction, which the compiler
/// cannot evaluate at compile time. This one uses arithmetic, so constant lane numbers give a
/// constant result.
template <typename T, size_t N, typename TI, HWY_IF_LE128(T, N)>
  requires FillsVector<T, N>
HWY_API Indices128<T, N> IndicesFromVec(Simd<T, N, 0>, Vec128<TI, N> lanes) {
  const auto numbers = reinterpret_cast<__u32x4>(lanes.raw);
  if constexpr (sizeof(T) == 4) {
    return {reinterpret_cast<__v128_u>(numbers * 0x04040404 + 0x03020100)};
  } else {
    const __u32x4 doubled = __builtin_shufflevector(numbers, numbers, 0, 0, 2, 2);
    const __u32x4 within_lane{0x03020100, 0x07060504, 0x03020100, 0x07060504};
    return {reinterpret_cast<__v128_u>(doubled * 0x08080808 + within_lane)};
  }
}

/// Reorders the lanes of `v`. If the order is known at compile time, as in a sorting network, this
/// compiles to a shuffle instruction with the order built in. Otherwise it uses a swizzle, which
/// takes the order from a vector at run time.
template <typename T, size_t N>
  requires FillsVector<T, N>
HWY_API Vec128<T, N> TableLookupLanes(Vec128<T, N> v, Indices128<T, N> indices) {
  using Raw = decltype(v.raw);
  const auto words = reinterpret_cast<__u32x4>(v.raw);
  const __u32x4 from = reinterpret_cast<__u32x4>(indices.raw) / 4 % 4;
  if (__builtin_constant_p(from[0] + from[1] + from[2] + from[3])) {
    return {reinterpret_cast<Raw>(
        __u32x4{words[from[0]], words[from[1]], words[from[2]], words[from[3]]})};
  }
  return {reinterpret_cast<Raw>(wasm_i8x16_swizzle(v.raw, indices.raw))};
}

/// Bit i is set if lane i is true.
template <typename T>
HWY_API uint32_t LaneBits(const Mask128<T> mask) {
  if constexpr (sizeof(T) == 1) return wasm_i8x16_bitmask(mask.raw);
  if constexpr (sizeof(T) == 2) return wasm_i16x8_bitmask(mask.raw);
  if constexpr (sizeof(T) == 4) return wasm_i32x4_bitmask(mask.raw);
  return wasm_i64x2_bitmask(mask.raw);
}

template <typename T, size_t N>
  requires FillsVector<T, N>
HWY_API size_t StoreMaskBits(const Simd<T, N, 0>, const Mask128<T, N> mask, uint8_t* bits) {
  const uint32_t lane_bits = LaneBits<T>(mask);
  CopyBytes<(N + 7) / 8>(&lane_bits, bits);
  return (N + 7) / 8;
}

template <typename T, size_t N>
  requires FillsVector<T, N>
HWY_API size_t CountTrue(const Simd<T, N, 0>, const Mask128<T> mask) {
  return static_cast<size_t>(__builtin_popcount(LaneBits<T>(mask)));
}

template <typename T>
  requires FillsVector<T, 16 / sizeof(T)>
HWY_API bool AllFalse(const Full128<T>, const Mask128<T> mask) {
  return !wasm_v128_any_true(mask.raw);
}

}  // namespace hwy::N_WASM
#endif

#if HWY_TARGET == HWY_WASM && !HWY_HAVE_FLOAT64
namespace hwy::N_WASM {

using Doubles = Vec128<double>;

HWY_API Doubles Set(Full128<double>, double value) { return {wasm_f64x2_splat(value)}; }
HWY_API double GetLane(Doubles a) { return wasm_f64x2_extract_lane(a.raw, 0); }
HWY_API Doubles operator+(Doubles a, Doubles b) { return {wasm_f64x2_add(a.raw, b.raw)}; }
HWY_API Doubles operator-(Doubles a, Doubles b) { return {wasm_f64x2_sub(a.raw, b.raw)}; }
HWY_API Doubles operator*(Doubles a, Doubles b) { return {wasm_f64x2_mul(a.raw, b.raw)}; }
HWY_API Doubles Abs(Doubles a) { return {wasm_f64x2_abs(a.raw)}; }
HWY_API Doubles Max(Doubles a, Doubles b) { return {wasm_f64x2_pmax(b.raw, a.raw)}; }
HWY_API Mask128<double> operator==(Doubles a, Doubles b) { return {wasm_f64x2_eq(a.raw, b.raw)}; }
HWY_API Mask128<double> operator>(Doubles a, Doubles b) { return {wasm_f64x2_gt(a.raw, b.raw)}; }
HWY_API Mask128<double> operator>=(Doubles a, Doubles b) { return {wasm_f64x2_ge(a.raw, b.raw)}; }

HWY_API Vec64<float> DemoteTo(Full64<float>, Doubles a) {
  return {reinterpret_cast<__f32x4>(wasm_f32x4_demote_f64x2_zero(a.raw))};
}

}  // namespace hwy::N_WASM
#endif
