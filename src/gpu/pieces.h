// Cuts a job into pieces that a launch can take. A kernel's arguments have room for only a few
// loops, so a job with more is cut. The 32-bit programs are faster than the 64-bit ones, so a job
// whose offsets are too large for them is cut too, if that makes them fit.
#pragma once

#include <functional>

#include "gpu/arguments.h"

namespace argpeak::gpu {

struct Piece {
  /// The loops over this piece's independent parts, such as rows or planes, and where they start in
  /// each buffer.
  core::Loops batch;
  core::Offsets origin;
  /// Its origin and alignment are filled in. The caller must add the loops.
  Grid grid;
  /// Which program can run the piece: 32 or 64.
  int bits;
};

struct Whole {
  const core::Buffers& buffers;
  core::Offsets origin;
  core::Loops batch;
  /// The loops inside each part of the batch. They are never cut, but count towards the largest
  /// offset and the alignment.
  core::Loops within;
  /// The largest number that the kernels would compute apart from those offsets, such as a
  /// coordinate in the padding.
  double largest_count;
};

void for_each_piece(Launcher& launcher, const Whole& whole,
                    const std::function<void(const Piece&)>& run);

}  // namespace argpeak::gpu
