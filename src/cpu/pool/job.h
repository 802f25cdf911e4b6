// One pooling call, and the methods that can run it. Each returns false, having done nothing, for
// a job that it cannot run or that does not suit it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/pool_plan.h"
#include "cpu/targets.h"

namespace argpeak::cpu {

/// Depth, height and width.
template <typename T>
using Spatial = std::array<T, core::kMaxSpatial>;
inline constexpr std::size_t kZ = 0;
inline constexpr std::size_t kY = 1;
inline constexpr std::size_t kX = 2;

/// A plan's planes, with the innermost loop apart if it lies inside every spatial axis in memory.
struct Planes {
  explicit Planes(const core::WindowPlan& plan);

  core::Loop channels{1, {}};
  core::Loops others;
};

inline double window_count(const core::WindowPlan& plan) {
  std::int64_t count = core::iteration_count(plan.planes);
  for (const core::SpatialAxis& axis : plan.axes) count *= axis.outputs;
  return static_cast<double>(count);
}

struct PoolJob {
  explicit PoolJob(const core::PoolPlan& given);

  bool with_indices() const { return plan.index_width() != 0; }
  /// The most elements that one window has in the input.
  double window_elements() const;
  double output_count() const { return window_count(plan); }
  /// A position is a tap's index less that of its window's tap 0. Empty windows must be ruled out.
  core::Wide largest_position() const;
  /// For a method that does `work_per_output` bytes' worth of work.
  int workers(double work_per_output = 0) const;

  core::PoolPlan plan;
  Planes planes;
  core::KeyRule rule;
  std::int64_t width;
  bool prefers_last;
  bool has_empty_window;
  Target target;
  const std::byte* input;
  /// The input's extent.
  const std::byte* input_begin;
  const std::byte* input_end;
  std::array<std::byte*, 2> outputs{};
};

/// Vector lanes are channels, and each window is read where it lies.
bool pool_channels(const PoolJob& job);
/// Vector lanes are small windows along a row, also read where they lie.
bool pool_rows(const PoolJob& job);
/// Large windows that barely overlap are a reduction over a view of the input.
bool pool_as_reduction(const PoolJob& job);
/// Tiles are laid out so that every tap is a shift, and folded axis by axis.
bool pool_tiles(const PoolJob& job);
/// One element at a time. It runs any job, and never visits padding.
void pool_elements(const PoolJob& job);
/// The same for one window.
void pool_window(const PoolJob& job, const core::Offsets& at, const Spatial<core::Taps>& taps);

}  // namespace argpeak::cpu
