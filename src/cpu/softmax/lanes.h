// The softmax of neighbouring sets, one in each lane.
#pragma once

#include <cstdint>
#include <type_traits>

#include "cpu/simd/scratch.h"
#include "cpu/simd/targets.h"
#include "cpu/softmax/weights.h"

namespace argpeak::cpu {

/// Up to kMostTerms logits of each set. Position p of lane l is at p * pitch + l. Whole vectors of
/// lanes may be read.
template <typename Real>
struct LogitTile {
  const Real* logits;
  std::int64_t pitch;
  std::int64_t positions;
};

/// What is known of each lane's set.
template <typename Real>
struct LaneSums {
  using Position = std::conditional_t<sizeof(Real) == 8, std::int64_t, std::int32_t>;

  LaneSums(std::int64_t most_lanes, Real weight_scale, Arena& memory)
      : scale(weight_scale),
        best(memory.aligned_list<Real>(most_lanes + kSpareKeys).data()),
        winner(memory.aligned_list<Position>(most_lanes + kSpareKeys).data()),
        high(memory.aligned_list<double>(most_lanes + kSpareKeys).data()),
        low(memory.aligned_list<double>(most_lanes + kSpareKeys).data()) {}

  LaneSums part(std::int64_t first, std::int64_t count) const {
    LaneSums some = *this;
    some.lanes = count;
    some.best += first;
    some.winner += first;
    some.high += first;
    some.low += first;
    return some;
  }

  std::int64_t lanes = 0;
  Real scale;
  Real* best;
  Position* winner;
  /// The parts of a WeightSum, which are exact for sets of up to 2^31.
  double* high;
  double* low;
};

/// A tile's first position is `first`. At 0 the sums start again.
template <typename Real>
struct LaneKernels {
  /// Finds the first of the largest. After a NaN, the best is NaN.
  void (*rank)(const LaneSums<Real>& sums, const LogitTile<Real>& tile, std::int64_t first);
  /// Once the best is known. A NaN weighs nothing.
  void (*weigh)(const LaneSums<Real>& sums, const LogitTile<Real>& tile, std::int64_t first);
  /// Of one logit of each set, or NaN where the best is not finite. It writes whole vectors.
  void (*probabilities)(const LaneSums<Real>& sums, const Real* logits, bool log, float* to);
};

template <typename Real>
LaneKernels<Real> lane_kernels(Target target);

}  // namespace argpeak::cpu
