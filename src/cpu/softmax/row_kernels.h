// The kernels that run along one set of logits (the inputs of one softmax), or along a list of some
// of them. A logit's "weight" is its exponential relative to the set's best logit:
// 2^((logit - best) * scale). See core/weight.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/simd/targets.h"
#include "cpu/softmax/weights.h"

namespace argpeak::cpu {

/// The kernels take a list of logits in "groups" of this many consecutive vectors. scan() records
/// the maximum of each lane in each group, so that the other kernels can skip whole groups.
inline constexpr std::int64_t kGroupVectors = 8;

/// A list of adjacent logits, which need not be aligned.
template <typename Real>
struct Logits {
  const std::byte* first;
  std::int64_t count;
  /// The end of readable memory. A vector load may run past the last logit, but not past this.
  const std::byte* end;
  /// The group maxima that scan() wrote, or null. With them, the kernels skip any group whose
  /// logits are all too low to matter.
  const Real* maxima = nullptr;
};

template <typename Real>
struct RowKernels {
  /// Writes one vector for each group to `maxima`, with each lane's largest logit. Returns the
  /// largest logit of all, or NaN if any logit is NaN.
  Real (*scan)(const Logits<Real>& logits, Real* maxima);
  /// Adds up the weights of the logits that are at least `least`. `least` must not be too far below
  /// `best`: (least - best) * scale must be at least -2 * kWeightlessDepth. That keeps every weight
  /// that is computed well within the range of float32.
  WeightSum (*weigh)(const Logits<Real>& logits, Real least, Real best, Real scale);
  /// Copies the logits x with below < x < above to `to`, and returns their number. It writes whole
  /// vectors, so `to` needs spare room.
  std::int64_t (*gather)(const Logits<Real>& logits, Real below, Real above, Real* to);
  /// Counts the logits that rank before `value`, which is the logit at `position`. Those are the
  /// higher ones, and equal ones at earlier positions. `value` must not be NaN or -inf.
  std::int64_t (*rank_of)(const Logits<Real>& logits, Real value, std::int64_t position);
  /// Among the logits that equal `value`, gives the position of number `rank`, counting from 0. If
  /// there are too few, it gives the position of the last.
  std::int64_t (*locate)(const Logits<Real>& logits, Real value, std::int64_t rank);
};

template <typename Real>
RowKernels<Real> row_kernels(Target target);

}  // namespace argpeak::cpu
