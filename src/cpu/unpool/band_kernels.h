// The kernels of the bands method of unpooling (bands.cc). Unpooling puts each window's pooled
// value back at the element that the window's index names, and zeroes all other elements. A band is
// a contiguous part of the result that one thread builds. A chunk is a few hundred windows whose
// values and indices are adjacent in memory. A tap is one position within a window, so a 3 x 3
// window has 9 taps.
//
// For each chunk, locate() checks every window's index, and turns it into a place, which is an
// element's number within the band. scatter() then puts the values at those places.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/pool_plan.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

/// The tables that locate() needs to turn a chunk's indices into places. Each array has an entry
/// for each of the `count` windows, followed by enough spare entries for a whole vector to be
/// loaded. The steps are floats because locate() computes in floats. bands_accept() refuses any job
/// whose numbers are too large for that to be exact.
struct Locating {
  /// Describes one spatial axis. `axes` lists, outermost first, the axes along which a window has
  /// more than one tap. If there is no such axis, it lists the last axis, so it is never empty.
  struct Axis {
    /// How much the index and the place grow from one tap of a window to the next.
    float index_step;
    float place_step;
    /// For each window, the number of its taps along this axis that lie in the input.
    const float* counts;
  };

  std::array<Axis, core::kMaxSpatial> axes;
  std::size_t axis_count;
  /// The index and the place of each window's first tap that is not padding. They are counted from
  /// Chunk::first_index and Chunk::first_place, so one table serves all chunks of the same shape.
  const std::int32_t* indices;
  const std::int32_t* places;
  std::int64_t count;
};

struct Chunk {
  const std::byte* indices;
  /// The index that marks a window with no value to put back, as it appears after conversion to 32
  /// bits: -1, or 255 for 8-bit indices, for example. If a narrow unsigned index type needs all its
  /// values for real indices, this is 2^31 - 1, which no such index equals.
  std::int32_t missing;
  std::int32_t first_index;
  std::int32_t first_place;
  std::int32_t band_size;
  /// The part of the band that this chunk is the first to reach. locate() zeroes it while it works
  /// through the indices, so that it is zero before scatter() stores any values there.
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
  /// The chunk's indices. scatter() does not read them. It only prefetches the memory after them,
  /// where the next chunk's indices usually lie.
  const std::byte* indices;
  std::int64_t index_width;
};

/// Whether the result must be summed in float32, and rounded to its own type at the end. That is
/// needed for gradients of 16-bit floats if windows overlap. An element can then receive several
/// values, and rounding after each addition would lose precision.
inline bool is_rounded(const core::UnpoolPlan& plan) {
  return plan.overlap == core::Overlap::add && plan.input.width == 2 &&
         std::any_of(plan.axes.begin(), plan.axes.end(), [](const core::WindowAxis& axis) {
           return axis.outputs > 1 && (axis.is_adaptive || axis.span() > axis.stride);
         });
}

struct UnpoolKernels {
  /// Checks the indices, and writes each one's place. The place is negative if the index equals
  /// Chunk::missing, is invalid, or names an element outside the band. If `places` is null, the
  /// kernel only checks.
  Located (*locate)(const Locating& locating, const Chunk& chunk, std::int32_t* places);
  /// Stores each value at its place in Scattering::sums or, for a gradient, adds it to what is
  /// there.
  void (*scatter)(const Scattering& scattering);
  /// Rounds float32 sums to the result's type. It is null unless is_rounded().
  void (*round)(const std::byte* sums, std::int64_t count, std::byte* elements);
};

UnpoolKernels unpool_kernels(Target target, const core::UnpoolPlan& plan);

}  // namespace argpeak::cpu
