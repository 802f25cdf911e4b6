// The kernels of threshold_resized. A "mixture" is a value interpolated from some input elements,
// and a "strip" is kStripWidth adjacent outputs of a row.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/resize/strip_kernels.h"

namespace argpeak::cpu {

/// Flags that say on which side of the threshold any mixture of some elements must lie. Neither is
/// set if that is not certain.
enum Certainty : std::uint8_t { kSurelyAbove = 1, kSurelyNotAbove = 2 };

/// The limits that decide a Certainty. If all elements are greater than `above` and at most
/// `largest`, every mixture of them is above the threshold. If all are NaN or at most `not_above`,
/// none is.
template <typename Real>
struct SureLevels {
  Real above;
  Real largest;
  Real not_above;
};

/// The input for one strip in several output rows, which all lie between the same two rows of the
/// input.
template <typename Real>
struct StripBand {
  /// Each points to two input rows that are already resized in width, one after the other.
  /// second_layer is not read if layer_weight is 0. A layer's second row is not used for an output
  /// row whose weight is 0.
  const Real* first_layer;
  const Real* second_layer;
  Real layer_weight;
  const Real* row_weights;
  std::int64_t rows;
};

template <typename Real>
struct ThresholdKernels {
  /// For each element, clears the flags in `certainties` that the element does not satisfy. Returns
  /// the flags that remain set for all the elements.
  std::uint8_t (*narrow_certainties)(const std::byte* elements, std::int64_t count,
                                     const SureLevels<Real>& levels, std::uint8_t* certainties);
  /// Interpolates the band and compares it with the threshold. It writes kStripWidth bools for each
  /// row, with the rows `pitch` bytes apart.
  void (*compare)(const StripBand<Real>& band, Real threshold, std::byte* truths,
                  std::int64_t pitch);
};

template <typename Real>
ThresholdKernels<Real> threshold_kernels(Target target);

}  // namespace argpeak::cpu
