// The softmax of several neighbouring sets at once, with one set in each vector lane. A "set" is
// the logits of one softmax, and its "best" logit is the largest. A logit's "weight" is its
// exponential relative to the best logit of its set (core/weight.h), so its probability is its
// weight divided by the set's total weight. `Real` is float or double.
#pragma once

#include <cstdint>
#include <type_traits>

#include "cpu/simd/scratch.h"
#include "cpu/simd/targets.h"
#include "cpu/softmax/weights.h"

namespace argpeak::cpu {

/// A "tile": a piece of several sets, with `positions` logits of each, at most kMostTerms. Logit p
/// of set s is logits[p * pitch + s]. The kernels read whole vectors, so the memory past the last
/// set must be readable.
template <typename Real>
struct LogitTile {
  const Real* logits;
  std::int64_t pitch;
  std::int64_t positions;
};

/// The running state of each lane's set: its best logit, that logit's position, and the sum of the
/// weights.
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
  /// Each set's total weight, in two whole numbers: it is high * 2^22 + low, in units of 2^-44 of
  /// the best logit's weight (WeightSum in weights.h). Doubles hold both numbers exactly for sets
  /// of up to 2^31 logits.
  double* high;
  double* low;
};

/// rank() and weigh() take a set one tile at a time. `first` is the position of the tile's first
/// logit within the set, and a call with 0 resets what that kernel accumulates.
template <typename Real>
struct LaneKernels {
  /// Updates each set's best logit and its position. The first of equal logits wins. Once a set has
  /// had a NaN, its best stays NaN.
  void (*rank)(const LaneSums<Real>& sums, const LogitTile<Real>& tile, std::int64_t first);
  /// Adds the tile's weights to each set's total. rank() must have seen the whole set first. A NaN
  /// has the weight 0.
  void (*weigh)(const LaneSums<Real>& sums, const LogitTile<Real>& tile, std::int64_t first);
  /// Takes one logit for each set and writes its probability, or with `log` the logarithm of that.
  /// The result is NaN if the set's best logit is not finite. It writes whole vectors.
  void (*probabilities)(const LaneSums<Real>& sums, const Real* logits, bool log, float* to);
};

template <typename Real>
LaneKernels<Real> lane_kernels(Target target);

}  // namespace argpeak::cpu
