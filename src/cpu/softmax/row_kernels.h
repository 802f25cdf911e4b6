// The kernels that run along one set of logits, or a list of some of them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/simd/targets.h"
#include "cpu/softmax/weights.h"

namespace argpeak::cpu {

/// So many vectors make a group.
inline constexpr std::int64_t kGroupVectors = 8;

/// Adjacent logits, at any address.
template <typename Real>
struct Logits {
  const std::byte* first;
  std::int64_t count;
  /// Bytes up to here may be read.
  const std::byte* end;
  /// Null, or the lanes' maxima in each group. A group that is all too low is then skipped.
  const Real* maxima = nullptr;
};

template <typename Real>
struct RowKernels {
  /// Writes a vector of maxima for each group, and gives the largest, or NaN if there is one.
  Real (*scan)(const Logits<Real>& logits, Real* maxima);
  /// Adds up the weights of the logits that are at least `least`. That must weigh no less than
  /// 2^(-2 * kWeightlessDepth) times the best, or the power of two would overflow.
  WeightSum (*weigh)(const Logits<Real>& logits, Real least, Real best, Real scale);
  /// Copies those that lie strictly between two bounds, and counts them. It writes whole vectors.
  std::int64_t (*gather)(const Logits<Real>& logits, Real below, Real above, Real* to);
  /// Counts the logits that rank before the one at that position: the higher ones, and its equals
  /// at earlier positions. It must be a number above -inf.
  std::int64_t (*rank_of)(const Logits<Real>& logits, Real value, std::int64_t position);
  /// The position of the equal of `value` that has `rank` others before it, or else of the last.
  std::int64_t (*locate)(const Logits<Real>& logits, Real value, std::int64_t rank);
};

template <typename Real>
RowKernels<Real> row_kernels(Target target);

}  // namespace argpeak::cpu
