// The kernels of argmax_resized, which resizes a tensor of class scores and finds the best class
// (the "winner") at each output position.
//
// A "strip" holds kStripWidth adjacent outputs of one row for each of several classes, one class
// after another. To "mix" two values is to interpolate linearly between them.
#pragma once

#include <array>
#include <cstdint>

#include "core/key.h"
#include "cpu/softmax/lanes.h"

namespace argpeak::cpu {

inline constexpr std::int64_t kStripWidth = 32;

/// Where a strip's outputs lie in a row of the input.
template <typename Real>
struct StripColumns {
  using Position = typename LaneSums<Real>::Position;

  /// For each output, the position of the first of the two elements that it mixes. These positions
  /// never decrease.
  std::array<Position, kStripWidth> first;
  std::array<Real, kStripWidth> weight;
  /// True if `first` grows by at most 1 from each output to the next, as it does when the axis is
  /// enlarged. The elements for a whole vector of outputs then lie within one vector's length of
  /// the input, so one load and a shuffle can replace a slower gather.
  bool is_enlarged;
};

/// Describes the strip (1 - weight) * first + weight * second, where `first` and `second` are
/// strips of `classes` classes. The kernels round each product and the sum separately, with no
/// fused multiply-add, so that every processor gives the same bits.
template <typename Real>
struct StripMixture {
  const Real* first;
  const Real* second;
  Real weight;
  std::int64_t classes;
};

/// The two rank kernels keep each output's best value and best class in `sums`, so the classes may
/// be passed to them in several calls. `first_class` is the number of the first class in this
/// call's strip. A call in which it is 0 starts afresh, and ignores what `sums` held.
template <typename Real>
struct StripKernels {
  /// Resizes rows of the input into a strip. It says whether all of the strip's numbers are
  /// ordinary: finite, and too small for any mixture of them to overflow.
  bool (*stretch)(const LogitTile<Real>& rows, const StripColumns<Real>& columns, Real* strip);
  void (*mix)(const StripMixture<Real>& mixture, Real* strip);
  /// Mixes two strips and updates each output's best class in `sums`, comparing as floats. That is
  /// only right if these strips, and all earlier ones, hold ordinary numbers as stretch() defines
  /// them.
  void (*rank_mixture)(const LaneSums<Real>& sums, const StripMixture<Real>& mixture,
                       std::int64_t first_class);
  /// Updates each output's best class in `sums`. It compares integer keys (core/key.h) rather than
  /// floats, which is right for NaN and infinity too. If `rule` omits NaNs and all of an output's
  /// classes are NaN, that output gets the winner -1.
  void (*rank_by_keys)(const LaneSums<Real>& sums, const Real* strip, std::int64_t classes,
                       std::int64_t first_class, const core::KeyRule& rule);
};

template <typename Real>
StripKernels<Real> strip_kernels(Target target);

}  // namespace argpeak::cpu
