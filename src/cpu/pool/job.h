// PoolJob describes one pooling call on the CPU: the plan, plus what every method needs to derive
// from it. This file also declares the methods that can run a job, which pool.h lists.
//
// A tap is one position within a window, so a 3 x 3 window has 9 taps. A key is an integer made
// from an element so that the better element has the larger key (core/key.h).
#pragma once

#include <cstdint>

#include "cpu/keys/float_shortcut.h"
#include "cpu/pool/boxes.h"
#include "cpu/simd/targets.h"

namespace argpeak::cpu {

struct PoolJob : core::PoolPlan {
  explicit PoolJob(const core::PoolPlan& plan);

  /// Returns the most elements of the input that one window can cover.
  double window_elements() const;
  /// Returns how many threads to use. By default the work is estimated as the bytes that are read
  /// and written. A method that is limited by computing instead passes `work_per_window`: its time
  /// for one window, expressed as the number of bytes that could be read from memory in that time.
  int workers(double work_per_window = 0) const;
  std::int64_t lanes() const { return vector_lanes(target, input.width); }

  Planes loops;
  Target target = active_target();
  /// The range of windows along each axis that the chosen method must pool. It excludes the windows
  /// at the ends of an axis that lie wholly in the padding, whose results pool.cc writes
  /// separately.
  Spatial<Range> windows;
  /// Whether a window inside `windows` may also cover no element of the input. That can happen if
  /// the dilation is longer than the input, so that one tap lies before the input and the next tap
  /// lies after it.
  bool has_gaps = false;
};

// Each method has a function that says whether the method accepts a job, and one that runs the job.
// A method must give the right result for every job that it accepts, however slowly, because tests
// can force it. pool_elements() accepts every job.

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

/// Whether a kernel may first try to compare floats with float instructions, which is quicker than
/// converting them to keys. Arm is excluded in one case: no indices are wanted, yet -0 and +0 must
/// count as equal, so that the tie rule decides which is returned. The kernel would then use Arm's
/// maximum instruction, which always returns +0.
inline bool tries_float_compares(const PoolJob& job, bool with_indices) {
  const bool loses_zeros = FloatUnit::kMaxPassesNanOn && job.key->zeros_tie && !with_indices;
  return has_float_keys(job.target, *job.key) && !loses_zeros;
}

}  // namespace argpeak::cpu
