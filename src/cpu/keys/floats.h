// One thread's access to an input of any type and strides, as float or double. Elements that a mask
// hides are -inf.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/buffers.h"
#include "core/loops.h"
#include "cpu/simd/targets.h"
#include "cpu/simd/transposes.h"

namespace argpeak::cpu {

/// Each run's or vector's floats go `pitch` after those of the last.
template <typename Real>
struct FloatKernels {
  void (*convert)(const core::Buffers& buffers, const core::Offsets& first, const core::Loop& run,
                  const core::Loop& runs, Real* to, std::int64_t pitch, std::int64_t ahead);
  void (*spread)(const Real* vectors, std::int64_t count, Real* to, std::int64_t pitch);
};

template <typename Real>
class FloatReader {
 public:
  /// Real must hold every element exactly.
  FloatReader(const core::Buffers& buffers, Target target);

  /// Whether the elements along a loop are adjacent Reals already.
  bool can_use_in_place(const core::Loop& run) const {
    return buffers_.input.dtype == dtype_of<Real>() && run.step.input == sizeof(Real) &&
           buffers_.mask.handle == nullptr;
  }

  /// Each run's floats go `pitch` after those of the last. Up to a vector beyond a run may be
  /// overwritten, in the order of the runs.
  void read(const core::Offsets& first, const core::Loop& run, const core::Loop& runs, Real* to,
            std::int64_t pitch);

  /// How many bytes further on a later call will read. With 0, it goes on along the runs.
  std::int64_t ahead = 0;

 private:
  void read_across(const core::Offsets& first, const core::Loop& run, const core::Loop& runs,
                   Real* to, std::int64_t pitch);

  /// So many runs are transposed at a time.
  static constexpr std::int64_t kBatch = 64;
  using Square = std::array<Real, (kBatch + 4) * kMaxVectorBytes / sizeof(Real)>;

  const core::Buffers& buffers_;
  FloatKernels<Real> kernels_;
  Transposes transposes_;
  std::int64_t lanes_;
  alignas(kCacheLine) Square rows_{};
  alignas(kCacheLine) Square vectors_;
};

}  // namespace argpeak::cpu
