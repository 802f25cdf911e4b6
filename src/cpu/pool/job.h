// One pooling call, and the methods that can run it.
#pragma once

#include <cstdint>

#include "cpu/keys/float_shortcut.h"
#include "cpu/pool/boxes.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

struct PoolJob : core::PoolPlan {
  explicit PoolJob(const core::PoolPlan& plan);

  /// The most elements that one window has in the input.
  double window_elements() const;
  /// For a method that does `work_per_window` bytes' worth of work.
  int workers(double work_per_window = 0) const;
  std::int64_t lanes() const { return vector_lanes(target, input.width); }

  Planes loops;
  Target target = active_target();
  /// Those that the method runs: all but the empty ones at the ends of each axis.
  Spatial<Range> windows;
  /// Dilated taps can straddle the input, which makes windows among those empty too.
  bool has_gaps = false;
};

// A method may be given any job that it accepts, whether or not that suits it.

bool unrolled_accepts(const PoolJob& job);
void pool_unrolled(const PoolJob& job);

bool channels_accept(const PoolJob& job);
void pool_channels(const PoolJob& job);

bool rows_accept(const PoolJob& job);
void pool_rows(const PoolJob& job);

bool planes_accept(const PoolJob& job);
void pool_planes(const PoolJob& job);

bool columns_accept(const PoolJob& job);
void pool_columns(const PoolJob& job);

bool reduction_accepts(const PoolJob& job);
void pool_as_reduction(const PoolJob& job);

void pool_elements(const PoolJob& job);

/// Whether floats may first be compared as floats. Without indices, Arm's maximum cannot give the
/// first of two zeros that tie.
inline bool tries_float_compares(const PoolJob& job, bool with_indices) {
  const bool loses_zeros = FloatUnit::kMaxPassesNanOn && job.key->zeros_tie && !with_indices;
  return has_float_keys(job.target, *job.key) && !loses_zeros;
}

}  // namespace argpeak::cpu
