// Reads an input of any type and strides as float or double, for one thread. Elements that the
// `where` mask hides are read as -inf. A "run" is the elements along one loop, and `runs` is the
// loop that leads from one run to the next.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/buffers.h"
#include "core/loops.h"
#include "cpu/simd/targets.h"
#include "cpu/simd/transposes.h"

namespace argpeak::cpu {

/// convert() turns runs of elements into floats, and spread() copies whole vectors of floats. Both
/// write consecutive runs or vectors `pitch` floats apart.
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

  /// Tells whether the elements along `run` are already adjacent values of type Real, with no mask.
  /// The caller can then use them without read().
  bool can_use_in_place(const core::Loop& run) const {
    return buffers_.input.dtype == dtype_of<Real>() && run.step.input == sizeof(Real) &&
           buffers_.mask.handle == nullptr;
  }

  /// Converts the runs that start at `first`, and writes run r at to + r * pitch. Whole vectors are
  /// stored, so up to one vector past the end of each run may be overwritten. That is harmless even
  /// if the next run starts there, because the next run is written afterwards.
  void read(const core::Offsets& first, const core::Loop& run, const core::Loop& runs, Real* to,
            std::int64_t pitch);

  /// A hint for prefetching: how many bytes further on a later call will read. With 0, the memory
  /// that follows each run is prefetched.
  std::int64_t ahead = 0;

 private:
  void read_across(const core::Offsets& first, const core::Loop& run, const core::Loop& runs,
                   Real* to, std::int64_t pitch);

  /// The number of runs that read_across() transposes at a time.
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
