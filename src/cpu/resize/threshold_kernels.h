// The kernels of threshold_resized, which resizes an image or a volume and writes whether each
// value is above a threshold. A "mixture" is a value interpolated from some input elements. A
// "strip" is kStripWidth adjacent outputs of a row, and a "band" is several output rows that lie
// between the same two input rows. A "layer" is one slice of a volume. An image has a single layer.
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
  /// The two input layers between which the band lies. Each pointer leads to 2 * kStripWidth
  /// values: the input row above the band and then the row below it, both already resized along the
  /// last axis. second_layer is not read if layer_weight is 0. The row below is not read for an
  /// output row whose entry in row_weights is 0.
  const Real* first_layer;
  const Real* second_layer;
  Real layer_weight;
  const Real* row_weights;
  std::int64_t rows;
};

template <typename Real>
struct ThresholdKernels {
  /// certainties[i] holds Certainty flags for column i, and `elements` is one more input row of
  /// `count` values. This clears each flag that the row's element in that column does not satisfy.
  /// So after several rows, a flag is left only if it holds in all of them. Returns the flags that
  /// are still set in every column.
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
