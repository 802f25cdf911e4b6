// The kernels of threshold_resized.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/resize/strip_kernels.h"

namespace argpeak::cpu {

/// What is certain of an element, or of every mixture of some elements. Both may be false.
enum Certainty : std::uint8_t { kSurelyAbove = 1, kSurelyNotAbove = 2 };

/// Any mixture of elements above `above`, and up to `largest`, is above the threshold. No mixture
/// of elements that are NaN or at most `not_above` is.
template <typename Real>
struct SureLevels {
  Real above;
  Real largest;
  Real not_above;
};

/// One strip of outputs in each of some rows, which all lie between the same input rows.
template <typename Real>
struct StripBand {
  /// Each layer of the input has two stretched rows, one after the other. The second layer is not
  /// read if its weight is 0, and a second row is not used if a row's weight is.
  const Real* first_layer;
  const Real* second_layer;
  Real layer_weight;
  const Real* row_weights;
  std::int64_t rows;
};

template <typename Real>
struct ThresholdKernels {
  /// Clears each Certainty that does not hold for its element, and returns those left in all.
  std::uint8_t (*narrow_certainties)(const std::byte* elements, std::int64_t count,
                                     const SureLevels<Real>& levels, std::uint8_t* certainties);
  /// Writes kStripWidth bools for each row, `pitch` bytes apart.
  void (*compare)(const StripBand<Real>& band, Real threshold, std::byte* truths,
                  std::int64_t pitch);
};

template <typename Real>
ThresholdKernels<Real> threshold_kernels(Target target);

}  // namespace argpeak::cpu
