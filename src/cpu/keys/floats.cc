// Converts elements of any type to float or double (`Real`), for FloatReader in floats.h. A "run"
// is the elements along one loop over the input, and `runs` is the loop from one run to the next.
// Highway compiles this file once for each instruction set.
#include "cpu/keys/floats.h"

#include <algorithm>
#include <cassert>
#include <cstdlib>
#include <limits>
#include <type_traits>

#include "core/arithmetic.h"
#include "core/doubles.h"
#include "core/half.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/keys/floats.cc"
#include <hwy/foreach_target.h>

#include "cpu/keys/mask-inl.h"

HWY_BEFORE_NAMESPACE();
namespace argpeak::cpu::HWY_NAMESPACE {

/// Loads a vector of float16 as float32. The processor must not be set to flush subnormals to zero,
/// because the fallback below multiplies them.
HWY_INLINE Vector<float> load_float16(const std::byte* address) {
  const Tag<float> d;
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2 || HWY_ARCH_ARM_A64
  return hn::PromoteTo(d, load_as(hn::Rebind<hwy::float16_t, Tag<float>>(), address));
#else
  // This instruction set cannot convert float16, and Highway's substitute gets infinity and NaN
  // wrong. So the exponent and fraction are shifted to their places in a float32. Multiplying by
  // 2^112 then corrects for the exponent biases (127 - 15), and is right for subnormals too.
  // Infinity and NaN finally get all their exponent bits set, and the sign is put back.
  const Tag<std::int32_t> bits;
  const auto half = hn::PromoteTo(bits, load_as(hn::Rebind<std::int16_t, Tag<float>>(), address));
  const auto moved = hn::And(hn::ShiftLeft<13>(half), hn::Set(bits, 0x7FFF << 13));
  const auto size = hn::BitCast(bits, hn::Mul(hn::BitCast(d, moved), hn::Set(d, 0x1p112F)));
  const auto is_special = hn::Gt(moved, hn::Set(bits, (core::Float16::kInfinity << 13) - 1));
  const auto exponent = hn::IfThenElseZero(is_special, hn::Set(bits, 0x7F80'0000));
  const auto sign = hn::And(half, hn::Set(bits, INT32_MIN));
  return hn::BitCast(d, hn::Or(hn::Or(size, exponent), sign));
#endif
}

template <typename Element, typename Real>
struct Converter {
  using Bits = hwy::MakeSigned<Real>;

  static HWY_INLINE Real one(const std::byte* address) {
    const auto element = core::load<Element>(address);
    if constexpr (std::is_class_v<Element>) {
      return static_cast<float>(element);
    } else {
      return static_cast<Real>(element);
    }
  }

  static HWY_INLINE Vector<Real> adjacent(const std::byte* address) {
    const Tag<Real> d;
    if constexpr (std::is_same_v<Element, Real>) {
      return load_vector<Real>(address);
    } else if constexpr (std::is_same_v<Element, core::BFloat16>) {
      const auto bits = load_as(hn::Rebind<std::uint16_t, Tag<Real>>(), address);
      return hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(Tag<std::uint32_t>(), bits)));
    } else if constexpr (std::is_same_v<Element, core::Float16>) {
      return load_float16(address);
    } else if constexpr (std::is_integral_v<Element>) {
      const auto narrow = load_as(hn::Rebind<Element, Tag<Real>>(), address);
      return hn::ConvertTo(d, hn::PromoteTo(Tag<std::int32_t>(), narrow));
    } else {
      std::array<Real, kLanes<Real>> lanes;
      for (std::int64_t i = 0; i < kLanes<Real>; ++i) lanes[i] = one(address + i * kWidth<Element>);
      return hn::LoadU(d, lanes.data());
    }
  }

  static void hide(const core::Mask& mask, std::int64_t first, std::int64_t step,
                   std::int64_t length, Real* floats) {
    constexpr Real kHidden = -std::numeric_limits<Real>::infinity();
    const VectorBlender<Bits> blender(core::bits_as<Bits>(kHidden), mask.hides);
    std::int64_t i = 0;
    for (; step == 1 && i + kLanes<Real> <= length; i += kLanes<Real>) {
      auto* address = reinterpret_cast<std::byte*>(floats + i);
      store_vector<Bits>(blender.blend(load_vector<Bits>(address), mask.data() + first + i),
                         address);
    }
    if (step == 0 && mask.allows(first)) return;
    for (; i < length; ++i) floats[i] = mask.allows(first + i * step) ? floats[i] : kHidden;
  }

  static void convert(const core::Buffers& buffers, const core::Offsets& first,
                      const core::Loop& run, const core::Loop& runs, Real* to, std::int64_t pitch,
                      std::int64_t ahead) {
    const auto [length, step] = run;
    const auto [count, stride] = std::pair{runs.length, runs.step.input};
    const std::int64_t padded_bytes = core::round_up(length, kLanes<Real>) * kWidth<Element>;
    const bool is_one_run = count == 1 || stride == length * kWidth<Element>;
    if (ahead == 0) ahead = is_one_run ? kPrefetchBytes : padded_bytes;
    const std::byte* const start = buffers.input.data() + first.input;
    const std::byte* const end = buffers.input.end();
    for (std::int64_t r = 0; r < count; ++r) {
      const std::byte* from = start + r * stride;
      Real* floats = to + r * pitch;
      const std::int64_t whole = end - from >= padded_bytes ? length : length & -kLanes<Real>;
      const std::int64_t in_vectors = step.input == kWidth<Element> ? whole : 0;
      std::int64_t i = 0;
      // This loop converts a cache line's worth of floats in each turn, so that several vectors
      // share one prefetch and one loop test. The loops after it finish the run.
      constexpr std::int64_t kAtOnce = std::max(kLanes<Real>, kCacheLine / kWidth<Real>);
      for (; i + kAtOnce <= in_vectors; i += kAtOnce) {
        prefetch<2>(from, i * kWidth<Element> + ahead);
#pragma GCC unroll 4
        for (std::int64_t j = 0; j < kAtOnce; j += kLanes<Real>)
          hn::StoreU(adjacent(from + (i + j) * kWidth<Element>), Tag<Real>(), floats + i + j);
      }
      for (; i < in_vectors; i += kLanes<Real>) {
        prefetch<2>(from, i * kWidth<Element> + ahead);
        hn::StoreU(adjacent(from + i * kWidth<Element>), Tag<Real>(), floats + i);
      }
      for (; i < length; ++i) floats[i] = one(from + i * step.input);
    }
    for (std::int64_t r = 0; buffers.mask.handle != nullptr && r < count; ++r)
      hide(buffers.mask, first.mask + r * runs.step.mask, step.mask, length, to + r * pitch);
  }
};

/// Converts any type but float64 to doubles. It is not vectorised, because it is rarely used:
/// softmax and sampling need doubles for such types only at an extreme temperature, such as 0.
void convert_narrow_type(const core::Buffers& buffers, const core::Offsets& first,
                         const core::Loop& run, const core::Loop& runs, double* to,
                         std::int64_t pitch, std::int64_t /*ahead*/) {
  for (std::int64_t r = 0; r < runs.length; ++r) {
    const core::Offsets start = first.moved(runs.step, r);
    core::read_doubles(buffers.input.dtype, buffers.input.data() + start.input, run.step.input,
                       run.length, to + r * pitch);
    if (buffers.mask.handle != nullptr)
      Converter<double, double>::hide(buffers.mask, start.mask, run.step.mask, run.length,
                                      to + r * pitch);
  }
}

template <typename Real>
void spread(const Real* vectors, std::int64_t count, Real* to, std::int64_t pitch) {
  for (std::int64_t i = 0; i < count; ++i)
    hn::StoreU(hn::Load(Tag<Real>(), vectors + i * kLanes<Real>), Tag<Real>(), to + i * pitch);
}

template <typename Real>
FloatKernels<Real> select_float_kernels(DType dtype) {
  const auto from = []<typename Element>(Element) {
    return FloatKernels<Real>{Converter<Element, Real>::convert, spread<Real>};
  };
  if constexpr (std::is_same_v<Real, double>) {
    return dtype == DType::float64 ? from(double{})
                                   : FloatKernels<double>{convert_narrow_type, spread<double>};
  } else {
    if (dtype == DType::boolean) return from(core::Truth{});
    if (dtype == DType::int8) return from(std::int8_t{});
    if (dtype == DType::uint8) return from(std::uint8_t{});
    if (dtype == DType::int16) return from(std::int16_t{});
    if (dtype == DType::uint16) return from(std::uint16_t{});
    if (dtype == DType::float8_e4m3fn) return from(core::Float8E4M3{});
    if (dtype == DType::float8_e5m2) return from(core::Float8E5M2{});
    if (dtype == DType::float16) return from(core::Float16{});
    if (dtype == DType::bfloat16) return from(core::BFloat16{});
    assert(dtype == DType::float32);
    return from(float{});
  }
}

}  // namespace argpeak::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace argpeak::cpu {

template <typename Real>
FloatReader<Real>::FloatReader(const core::Buffers& buffers, Target target)
    : buffers_(buffers),
      kernels_(ARGPEAK_DISPATCH(target, select_float_kernels<Real>)(buffers.input.dtype)),
      transposes_(transposes(target, sizeof(Real))),
      lanes_(vector_lanes(target, sizeof(Real))) {}

template <typename Real>
void FloatReader<Real>::read(const core::Offsets& first, const core::Loop& run,
                             const core::Loop& runs, Real* to, std::int64_t pitch) {
  const std::int64_t width = buffers_.input.width;
  const bool is_transposed = runs.length > 1 && runs.step.input == width && run.step.input != width;
  if (is_transposed && pitch >= core::round_up(run.length, lanes_))
    return read_across(first, run, runs, to, pitch);
  kernels_.convert(buffers_, first, run, runs, to, pitch, ahead);
}

template <typename Real>
void FloatReader<Real>::read_across(const core::Offsets& first, const core::Loop& run,
                                    const core::Loop& runs, Real* to, std::int64_t pitch) {
  for (std::int64_t lane = 0; lane < run.length; lane += lanes_) {
    for (std::int64_t done = 0; done < runs.length; done += kBatch) {
      const std::int64_t count = std::min(kBatch, runs.length - done);
      kernels_.convert(buffers_, first.moved(run.step, lane).moved(runs.step, done),
                       {count, runs.step}, {std::min(lanes_, run.length - lane), run.step},
                       rows_.data(), kBatch, ahead);
      transposes_.into_lanes(reinterpret_cast<std::byte*>(rows_.data()), kBatch * sizeof(Real),
                             count, reinterpret_cast<std::byte*>(vectors_.data()));
      kernels_.spread(vectors_.data(), count, to + done * pitch + lane, pitch);
    }
  }
}

template class FloatReader<float>;
template class FloatReader<double>;

}  // namespace argpeak::cpu
#endif
