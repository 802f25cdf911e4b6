// One pooling call, and the methods that can run it.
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
  /// Returns how many threads the job is worth. A method whose time is not that of moving the data
  /// passes its cost for one window, as the bytes that could be read in that time.
  int workers(double work_per_window = 0) const;
  std::int64_t lanes() const { return vector_lanes(target, input.width); }

  Planes loops;
  Target target = active_target();
  /// The windows that the chosen method must pool. Those at the ends of an axis that lie wholly in
  /// the padding are left out, and are filled in separately.
  Spatial<Range> windows;
  /// Whether some of `windows` may be empty too. That happens if the dilation is longer than the
  /// input, so that one tap lies before it and the next after it.
  bool has_gaps = false;
};

// Each method has a function that says whether it accepts a job. It must give the right result for
// every job that it accepts, even one for which it would be slow.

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
/// comparing keys. That is ruled out on Arm if -0 and +0 must tie and there are no indices, because
/// its maximum instruction always prefers +0 rather than the first of the two.
inline bool tries_float_compares(const PoolJob& job, bool with_indices) {
  const bool loses_zeros = FloatUnit::kMaxPassesNanOn && job.key->zeros_tie && !with_indices;
  return has_float_keys(job.target, *job.key) && !loses_zeros;
}

}  // namespace argpeak::cpu
