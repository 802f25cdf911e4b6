// Cuts a job into pieces that the kernels' arguments hold, and where it can into ones that 32-bit
// programs can count.
#pragma once

#include <functional>

#include "gpu/arguments.h"

namespace argpeak::gpu {

struct Piece {
  /// The loops over independent parts of the job, and where they start in each buffer.
  core::Loops batch;
  core::Offsets origin;
  /// With the origin and the alignment, but no loops yet.
  Grid grid;
  int bits;
};

struct Whole {
  const core::Buffers& buffers;
  core::Offsets origin;
  core::Loops batch;
  /// What each part of the batch spans, in the buffers and in ordinals.
  core::Loops within;
  /// The largest other number that the kernels would reach.
  double largest_count;
};

void for_each_piece(Launcher& launcher, const Whole& whole,
                    const std::function<void(const Piece&)>& run);

}  // namespace argpeak::gpu
