// The oldest supported Highway has no float64 arithmetic in WebAssembly. This adds the operations
// that argpeak needs, under Highway's names.
#pragma once

#include <hwy/highway.h>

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
