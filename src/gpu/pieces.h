// Cuts a job (a Whole) into pieces that each fit a kernel launch. A job has a batch of independent
// parts, such as rows or planes, and only the loops over that batch are cut.
//
// There are two reasons to cut. A kernel's arguments have room for only a few loops. Also, kernels
// are built with both 32-bit and 64-bit offsets, and the 32-bit builds (programs) are faster. So a
// job whose offsets are too large for 32 bits is cut if its pieces would fit.
#pragma once

#include <functional>

#include "gpu/arguments.h"

namespace argpeak::gpu {

struct Piece {
  /// The loops over this piece's independent parts, such as rows or planes, and where they start in
  /// each buffer.
  core::Loops batch;
  core::Offsets origin;
  /// The start of the kernel's arguments, with `origin` and `is_aligned` filled in. The caller must
  /// add the loops, with set_loops().
  Grid grid;
  /// The width of the offsets in the program that should run this piece: 32 or 64.
  int bits;
};

struct Whole {
  const core::Buffers& buffers;
  core::Offsets origin;
  core::Loops batch;
  /// The loops inside each part of the batch. They are never cut, but count towards the largest
  /// offset and the alignment.
  core::Loops within;
  /// The largest number other than an offset that the kernels will compute, such as a coordinate in
  /// the padding. The 32-bit programs are used only if this number fits too.
  double largest_count;
};

void for_each_piece(Launcher& launcher, const Whole& whole,
                    const std::function<void(const Piece&)>& run);

}  // namespace argpeak::gpu
