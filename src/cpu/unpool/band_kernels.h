// The kernels of unpooling in bands. They take a chunk of windows whose data is adjacent.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/pool_plan.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// What turns a chunk's indices into places in its band. The lists have an entry for each window,
/// and room for a vector more. All products are exact in a float.
struct Locating {
  /// The axes along which windows have several taps, outermost first. There is at least one.
  struct Axis {
    /// From one tap to the next.
    float index_step;
    float place_step;
    const float* counts;
  };

  std::array<Axis, core::kMaxSpatial> axes;
  std::size_t axis_count;
  /// The index and the place of each window's first tap in the input, from the chunk's own.
  const std::int32_t* indices;
  const std::int32_t* places;
  std::int64_t count;
};

struct Chunk {
  const std::byte* indices;
  /// How -1 reads, once an index is cut or zero-extended to 32 bits. If none does, 2^31 - 1.
  std::int32_t missing;
  std::int32_t first_index;
  std::int32_t first_place;
  std::int32_t band_size;
  /// The part of the band that this chunk is the first to reach.
  std::span<std::byte> to_zero;
};

struct Located {
  bool has_bad_index;
  bool skips_any;
};

struct Scattering {
  const std::byte* values;
  const std::int32_t* places;
  std::int64_t count;
  bool skips_any;
  std::byte* sums;
  /// What follows these is prefetched, so that memory is busy meanwhile.
  const std::byte* indices;
  std::int64_t index_width;
};

/// Whether sums are kept wider than the elements, and rounded last.
inline bool is_rounded(const core::UnpoolPlan& plan) {
  return plan.overlap == core::Overlap::add && plan.input.width == 2 &&
         std::any_of(plan.axes.begin(), plan.axes.end(), [](const core::WindowAxis& axis) {
           return axis.outputs > 1 && (axis.is_adaptive || axis.span() > axis.stride);
         });
}

struct UnpoolKernels {
  /// A place is negative for an index that is missing, bad or outside the band. `places` may be
  /// null.
  Located (*locate)(const Locating& locating, const Chunk& chunk, std::int32_t* places);
  /// Stores or adds each value at its place among the sums.
  void (*scatter)(const Scattering& scattering);
  /// Null unless is_rounded().
  void (*round)(const std::byte* sums, std::int64_t count, std::byte* elements);
};

UnpoolKernels unpool_kernels(Target target, const core::UnpoolPlan& plan);

}  // namespace argpeak::cpu
