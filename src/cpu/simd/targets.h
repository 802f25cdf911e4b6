// The instruction sets that kernels are compiled for, which are called "targets", and the choice of
// the one in use. The kernels are written with the Highway SIMD library.
//
// argpeak keeps its own choice of target, because changing Highway's would affect every other
// library in the process that uses Highway.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace argpeak::cpu {

enum class Target : std::uint8_t { avx512, avx2, sse4, neon, fallback };

inline constexpr std::size_t kTargetCount = 5;
inline constexpr std::int64_t kCacheLine = 64;

/// WebAssembly has no prefetch instruction. Kernels there must read memory in a few long runs,
/// which the processor fetches ahead by itself.
#ifdef __wasm__
inline constexpr bool kCanPrefetch = false;
#else
inline constexpr bool kCanPrefetch = true;
#endif
inline constexpr std::int64_t kMaxVectorBytes = 64;
/// Kernels load and store whole vectors, so they may touch up to this many entries past the end of
/// an array of keys (the integers that rank elements). Such arrays are allocated with that much
/// spare room.
inline constexpr std::int64_t kSpareKeys = kMaxVectorBytes;

Target active_target();

/// Returns how many elements of `width` bytes fit one of the target's vectors.
std::int64_t vector_lanes(Target target, std::int64_t width);

}  // namespace argpeak::cpu

/// Highway compiles a kernel's source once for each target. This gives the copy of `function` that
/// was compiled for `target`. The entries are in the order of the enum Target.
#define ARGPEAK_DISPATCH(target, function)                                              \
  (*std::array<decltype(&HWY_STATIC_DISPATCH(function)), ::argpeak::cpu::kTargetCount>{ \
      HWY_CHOOSE_AVX3(function), HWY_CHOOSE_AVX2(function), HWY_CHOOSE_SSE4(function),  \
      HWY_CHOOSE_NEON(function),                                                        \
      &HWY_STATIC_DISPATCH(function)}[static_cast<std::size_t>(target)])
