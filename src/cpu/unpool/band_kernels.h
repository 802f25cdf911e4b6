// The kernels of bands.cc. They work on a chunk of windows whose values and indices are adjacent in
// memory. locate() checks each window's index, and turns it into a place, which is an element's
// number within the band. scatter() then puts the values at those places.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/pool_plan.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// The tables that turn a chunk's indices into places. Each list has an entry for each window, and
/// room for one vector more. The arithmetic is done in floats, and bands_accept() ensures that it
/// is exact.
struct Locating {
  /// Describes an axis along which windows have several taps. They are listed outermost first, and
  /// there is at least one.
  struct Axis {
    /// How much the index and the place grow from one tap of a window to the next.
    float index_step;
    float place_step;
    /// For each window, the number of its taps along this axis that lie in the input.
    const float* counts;
  };

  std::array<Axis, core::kMaxSpatial> axes;
  std::size_t axis_count;
  /// The index and the place of each window's first tap that is not padding. They are relative to
  /// the Chunk's first_index and first_place, so one table serves all chunks of the same shape.
  const std::int32_t* indices;
  const std::int32_t* places;
  std::int64_t count;
};

struct Chunk {
  const std::byte* indices;
  /// The index that means "no winner", as it reads once cut or zero-extended to 32 bits. If the
  /// index type has no value to spare for that, it is 2^31 - 1, which no index equals.
  std::int32_t missing;
  std::int32_t first_index;
  std::int32_t first_place;
  std::int32_t band_size;
  /// The part of the band that no earlier chunk has reached. locate() zeroes it as it goes.
  std::span<std::byte> to_zero;
};

struct Located {
  bool has_bad_index;
  /// Whether any place is negative, which means that its value is not to be stored.
  bool skips_any;
};

struct Scattering {
  const std::byte* values;
  const std::int32_t* places;
  std::int64_t count;
  bool skips_any;
  std::byte* sums;
  /// The chunk's indices. scatter() does not read them, but prefetches the next chunk's, which
  /// follow.
  const std::byte* indices;
  std::int64_t index_width;
};

/// Whether sums are built in float32 and rounded at the end. That is needed for the gradients of
/// 16-bit floats where windows overlap, so that an element can get more than one term.
inline bool is_rounded(const core::UnpoolPlan& plan) {
  return plan.overlap == core::Overlap::add && plan.input.width == 2 &&
         std::any_of(plan.axes.begin(), plan.axes.end(), [](const core::WindowAxis& axis) {
           return axis.outputs > 1 && (axis.is_adaptive || axis.span() > axis.stride);
         });
}

struct UnpoolKernels {
  /// Checks the indices, and writes each one's place. The place is -1 for an index that means "no
  /// winner", is bad, or lies outside the band. With null `places`, it only checks.
  Located (*locate)(const Locating& locating, const Chunk& chunk, std::int32_t* places);
  /// Stores or adds each value at its place among the sums.
  void (*scatter)(const Scattering& scattering);
  /// Rounds float32 sums to the result's type. It is null unless is_rounded().
  void (*round)(const std::byte* sums, std::int64_t count, std::byte* elements);
};

UnpoolKernels unpool_kernels(Target target, const core::UnpoolPlan& plan);

}  // namespace argpeak::cpu
